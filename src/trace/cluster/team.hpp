// The processes that analyse one trace together; often there is only one. Every member must make each call.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace taskscope::cluster {

class Team {
public:
    Team();  // alone
    // Starts MPI through the library that mpi_transport.c was built into. Throws InputError.
    explicit Team(const std::string& transport_path);
    ~Team();
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;

    std::size_t member() const { return member_; }
    std::size_t size() const { return size_; }
    bool leads() const { return member_ == 0; }

    // One parcel for each member; returns one from each.
    std::vector<std::string> exchange(std::vector<std::string> parcels) const;
    // The leader gets each member's parcel, and the others none.
    std::vector<std::string> gather(std::string parcel) const;
    // The parcel of member `from`.
    std::string broadcast(const std::string& parcel, std::size_t from = 0) const;

private:
    struct Transport;

    std::unique_ptr<Transport> transport_;
    std::size_t member_ = 0;
    std::size_t size_ = 1;
};

}  // namespace taskscope::cluster
