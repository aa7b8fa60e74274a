// The viewer as one HTML page. It loads nothing but its data.
#pragma once

#include <string>
#include <string_view>

namespace taskscope {

// With no data, the page asks the server that it came from. `data` is gzipped JSON; it goes in as base64, so nothing in
// a trace can end the element that holds it.
std::string viewer_page(std::string_view data = {});

}  // namespace taskscope
