// Serves the viewer on loopback. Login nodes are shared, so every path starts with a random token; and any web page can
// point its own name at 127.0.0.1, so the Host header must name this machine.
#pragma once

#include <filesystem>
#include <functional>

#include "present/server/shelf.hpp"
#include "present/views/surroundings.hpp"

namespace taskscope::server {

// Port 0 takes any free one. Calls `announce` once it listens, then serves until the process ends. Throws InputError.
void serve(Shelf& shelf, const views::Surroundings& surroundings, int port,
           const std::filesystem::path& library_directory,
           const std::function<void(int port, const std::string& url)>& announce);

}  // namespace taskscope::server
