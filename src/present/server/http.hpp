// HTTP itself. It is a library of its own that only `view` loads: cpp-httplib brings OpenSSL and Brotli along, which
// would double the start-up time of every command, and of `run` on every rank.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace taskscope::server {

inline constexpr const char* kLoopback = "127.0.0.1";

struct HttpRequest {
    std::string method;
    std::string host;
    std::string path;
    std::multimap<std::string, std::string> parameters;
};

struct HttpResponse {
    int status = 200;
    std::string body;
    const char* type = "";
};

// Calls `announce` with the port once it listens on loopback, and returns only on failure, with errno.
extern "C" int taskscope_serve_http(int port, const std::function<void(int)>& announce,
                                    const std::function<HttpResponse(const HttpRequest&)>& respond);

}  // namespace taskscope::server
