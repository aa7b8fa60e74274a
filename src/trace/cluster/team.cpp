#include "trace/cluster/team.hpp"

#include <dlfcn.h>
#include <cstdint>

#include "base/error.hpp"

namespace taskscope::cluster {

struct Team::Transport {
    void (*join)(int* member, int* size);
    void (*leave)();
    void (*swap_sizes)(const std::uint64_t* outgoing, std::uint64_t* incoming);
    void (*swap)(int size, char* const* outgoing, const std::uint64_t* outgoing_sizes, char* const* incoming,
                 const std::uint64_t* incoming_sizes);
};

Team::Team() = default;

Team::Team(const std::string& transport_path) : transport_(std::make_unique<Transport>()) {
    // Open MPI's plug-ins expect its symbols to be global.
    void* library = dlopen(transport_path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    const auto find = [&]<typename Function>(const char* name, Function& function) {
        function = library != nullptr ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
        if (function != nullptr) return;
        throw InputError(
            "cannot use this launcher's MPI: {}. Rebuild taskscope with -DTASKSCOPE_MPICC=<its mpicc>, or run "
            "`taskscope summary --rank-by-rank` without a launcher",
            dlerror());
    };
    find("taskscope_team_join", transport_->join);
    find("taskscope_team_leave", transport_->leave);
    find("taskscope_team_swap_sizes", transport_->swap_sizes);
    find("taskscope_team_swap", transport_->swap);
    int member = 0;
    int size = 1;
    transport_->join(&member, &size);
    member_ = static_cast<std::size_t>(member);
    size_ = static_cast<std::size_t>(size);
}

// A member that fails just exits, which makes the launcher end the others. Finalizing would wait for them for ever.
Team::~Team() {
    if (transport_ && std::uncaught_exceptions() == 0) transport_->leave();
}

std::vector<std::string> Team::exchange(std::vector<std::string> parcels) const {
    if (size_ == 1) return parcels;
    std::vector<std::string> received(size_);
    std::swap(received[member_], parcels[member_]);
    std::vector<char*> outgoing;
    std::vector<std::uint64_t> outgoing_sizes;
    for (std::string& parcel : parcels) {
        outgoing.push_back(parcel.data());
        outgoing_sizes.push_back(parcel.size());
    }
    std::vector<char*> incoming;
    std::vector<std::uint64_t> incoming_sizes(size_);
    transport_->swap_sizes(outgoing_sizes.data(), incoming_sizes.data());
    for (std::size_t from = 0; from < size_; ++from) {
        if (from != member_) received[from].resize(incoming_sizes[from]);
        incoming.push_back(received[from].data());
    }
    transport_->swap(static_cast<int>(size_), outgoing.data(), outgoing_sizes.data(), incoming.data(),
                     incoming_sizes.data());
    return received;
}

std::vector<std::string> Team::gather(std::string parcel) const {
    std::vector<std::string> parcels(size_);
    parcels.front() = std::move(parcel);
    parcels = exchange(std::move(parcels));
    if (!leads()) parcels.clear();
    return parcels;
}

std::string Team::broadcast(const std::string& parcel, std::size_t from) const {
    return std::move(exchange(std::vector<std::string>(size_, from == member_ ? parcel : std::string()))[from]);
}

}  // namespace taskscope::cluster
