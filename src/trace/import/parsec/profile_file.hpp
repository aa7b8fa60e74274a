// A .prof file: a header, then chains of blocks that hold C structures as x86-64 lays them out, unaligned.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "trace/import/common/input_file.hpp"

namespace taskscope::import::parsec {

struct Keyword {
    std::string name;
    std::string attributes;  // "fill:#RRGGBB"
    std::string convertor;   // "name{type};name{type}", describing an event's payload
    std::size_t payload_bytes = 0;
};

struct Stream {
    std::string name;
    std::uint64_t event_count = 0;
    std::int64_t first_block = 0;
};

struct ProfileEvent {
    std::size_t keyword = 0;
    bool ends = false;
    bool is_counter = false;
    std::uint32_t taskpool = 0;
    std::uint64_t id = 0;
    std::uint64_t timestamp = 0;
    std::string_view payload;  // empty if it has none
    std::size_t offset = 0;
};

bool is_profile(std::string_view head);

class ProfileFile {
public:
    explicit ProfileFile(InputFile& file);  // throws InputError

    // Returns why the stream could not be read to its end; empty if it could.
    std::string read_events(const Stream& stream, const std::function<void(const ProfileEvent&)>& visit);

    std::string place_of(std::size_t offset) const;

    std::string program;
    int rank = 0;
    std::vector<Keyword> keywords;
    std::vector<Stream> streams;
    std::vector<std::pair<std::string, std::string>> infos;

private:
    class Chain;

    void read_keywords(std::int64_t offset, std::int32_t count);
    void read_infos(std::int64_t offset, std::int32_t count);
    void read_streams(std::int64_t offset, std::int32_t count);

    std::string path_;
    FileDescriptor file_;
    Progress progress_;
    std::size_t block_bytes_ = 0;
    std::vector<bool> block_used_;  // a chain that meets itself or another is damaged
};

}  // namespace taskscope::import::parsec
