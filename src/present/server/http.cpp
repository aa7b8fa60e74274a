#include "present/server/http.hpp"

#include <httplib.h>

namespace taskscope::server {

int taskscope_serve_http(int port, const std::function<void(int)>& announce,
                         const std::function<HttpResponse(const HttpRequest&)>& respond) {
    httplib::Server server;
    server.set_tcp_nodelay(true);
    server.set_keep_alive_max_count(1000);
    // The default also sets SO_REUSEPORT, with which two viewers would share one port.
    server.set_socket_options([](int socket) {
        const int yes = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server.set_default_headers(
        {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}, {"X-Frame-Options", "DENY"}});
    server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
        const HttpResponse ours =
            respond({request.method, request.get_header_value("Host"), request.path, request.params});
        response.status = ours.status;
        response.set_content(ours.body, ours.type);
        return httplib::Server::HandlerResponse::Handled;
    });
    const int bound =
        port == 0 ? server.bind_to_any_port(kLoopback) : (server.bind_to_port(kLoopback, port) ? port : -1);
    if (bound < 0) return errno;
    announce(bound);
    server.listen_after_bind();
    return errno;
}

}  // namespace taskscope::server
