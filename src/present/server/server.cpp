#include "present/server/server.hpp"

#include <dlfcn.h>
#include <sys/random.h>

#include "present/export/html/page.hpp"
#include "present/json/view_json.hpp"
#include "present/server/http.hpp"
#include "present/server/query.hpp"

namespace taskscope::server {
namespace {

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

HttpResponse refusal(int status, std::string_view message) {
    return {status, json_object([&](JsonWriter& json) { json.field("error", message); }), kJsonType};
}

// The outline is the one answer that needs nothing loaded.
std::optional<std::string> answer_from(Shelf& shelf, const views::Surroundings& surroundings,
                                       const std::string& question, const Parameters& parameters) {
    if (question == "outline") {
        return json_object([&](JsonWriter& json) {
            if (shelf.outline) json.key("outline").object([&] { write_outline(json, shelf.outline.value()); });
        });
    }
    const Query query({}, surroundings, parameters);
    const auto loaded =
        shelf.views_of(query.has("window_to") ? Shelf::Window(query.range("window_from", "window_to")) : std::nullopt);
    return answer(*loaded, surroundings, question, parameters);
}

HttpResponse respond(Shelf& shelf, const views::Surroundings& surroundings, const std::string& prefix,
                     const HttpRequest& request) {
    if (!names_this_machine(request.host)) return refusal(403, "use the address 127.0.0.1 or localhost");
    if (!starts_with_secret(request.path, prefix))
        return refusal(403, "open the whole URL that `taskscope view` printed");
    if (request.method != "GET") return refusal(405, "only GET is served");
    const std::string question = request.path.substr(prefix.size());
    try {
        if (question.empty()) return {200, viewer_page(), "Text/HTML; charset=utf-8"};
        std::optional<std::string> json = answer_from(shelf, surroundings, question, request.parameters);
        return json ? HttpResponse{200, std::move(*json), kJsonType} : refusal(404, "there is no such route");
    } catch (const UsageError& error) {
        return refusal(400, error.what());
    } catch (const InputError& error) {
        // A search that finds nothing is an answer, and browsers log every 4xx as an error.
        return refusal(request.parameters.contains("search") ? 200 : 404, error.what());
    }
}

}  // namespace

void serve(Shelf& shelf, const views::Surroundings& surroundings, int port,
           const std::filesystem::path& library_directory,
           const std::function<void(int port, const std::string& url)>& announce) {
    void* library = dlopen((library_directory / "libtaskscope-http.so").c_str(), RTLD_LAZY);
    void* entry = library != nullptr ? dlsym(library, "taskscope_serve_http") : nullptr;
    if (entry == nullptr) throw InputError("cannot load the web server: {}; `taskscope report` needs none", dlerror());
    const std::string prefix = "/" + random_token() + "/";
    bool listened = false;
    const int error = reinterpret_cast<decltype(&taskscope_serve_http)>(entry)(
        port,
        [&](int bound) {
            listened = true;
            announce(port = bound, fmt::format("http://{}:{}{}", kLoopback, bound, prefix));
        },
        [&](const HttpRequest& request) { return respond(shelf, surroundings, prefix, request); });
    if (listened) throw InputError("the server on {}:{} stopped: {}", kLoopback, port, errno_text(error));
    throw InputError("cannot listen on {}:{}: {}", kLoopback, port, errno_text(error));
}

}  // namespace taskscope::server
