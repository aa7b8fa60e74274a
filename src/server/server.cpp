#include "server/server.hpp"

#include <httplib.h>
#include <sys/random.h>

#include "export/html/page.hpp"
#include "export/json/json_writer.hpp"

namespace taskscope::server {
namespace {

constexpr const char* kLoopback = "127.0.0.1";

std::string random_token() {
    std::array<unsigned char, 16> bytes{};
    if (getrandom(bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size()))
        throw InputError("cannot get random bytes: {}", errno_text());
    std::string token;
    for (const unsigned char byte : bytes) token += fmt::format("{:02x}", byte);
    return token;
}

// Takes as long wherever the first difference lies.
bool starts_with_secret(std::string_view text, std::string_view secret) {
    if (text.size() < secret.size()) return false;
    unsigned difference = 0;
    for (std::size_t i = 0; i < secret.size(); ++i) difference |= static_cast<unsigned char>(text[i] ^ secret[i]);
    return difference == 0;
}

// Any port will do: a tunnel may use another.
bool names_this_machine(std::string_view host) {
    const std::size_t colon = host.rfind(':');
    if (colon != std::string_view::npos && host.find_first_not_of("0123456789", colon + 1) == std::string_view::npos)
        host = host.substr(0, colon);
    return host == kLoopback || host == "localhost" || host == "[::1]";
}

// The library compresses the types that it knows with Brotli's slowest setting, which would take seconds per picture.
// It does not know this spelling.
constexpr const char* kJsonType = "application/json; charset=utf-8";

void refuse(httplib::Response& response, int status, std::string_view message) {
    response.status = status;
    response.set_content(json_object([&](JsonWriter& json) { json.field("error", message); }), kJsonType);
}

void respond(Runs runs, const std::string& prefix, const httplib::Request& request, httplib::Response& response) {
    if (!names_this_machine(request.get_header_value("Host")))
        return refuse(response, 403, "use the address 127.0.0.1 or localhost");
    if (!starts_with_secret(request.path, prefix))
        return refuse(response, 403, "open the whole URL that `taskscope view` printed");
    if (request.method != "GET") return refuse(response, 405, "only GET is served");
    const std::string question = request.path.substr(prefix.size());
    try {
        if (question.empty()) return response.set_content(viewer_page(), "Text/HTML; charset=utf-8");
        const std::optional<std::string> json = answer(runs, question, request.params);
        return json ? response.set_content(*json, kJsonType) : refuse(response, 404, "there is no such route");
    } catch (const UsageError& error) {
        refuse(response, 400, error.what());
    } catch (const InputError& error) {
        // A search that finds nothing is an answer, and browsers log every 4xx as an error.
        refuse(response, request.has_param("search") ? 200 : 404, error.what());
    }
}

}  // namespace

void serve(Runs runs, int port, const std::function<void(int port, const std::string& url)>& announce) {
    const std::string prefix = "/" + random_token() + "/";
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
        respond(runs, prefix, request, response);
        return httplib::Server::HandlerResponse::Handled;
    });
    const int bound =
        port == 0 ? server.bind_to_any_port(kLoopback) : (server.bind_to_port(kLoopback, port) ? port : -1);
    if (bound < 0) throw InputError("cannot listen on {}:{}: {}", kLoopback, port, errno_text());
    announce(bound, fmt::format("http://{}:{}{}", kLoopback, bound, prefix));
    if (!server.listen_after_bind()) throw InputError("the server stopped: {}", errno_text());
}

}  // namespace taskscope::server
