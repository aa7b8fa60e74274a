// The OTF2 library's reader, with errors as exceptions and member functions as callbacks.
#pragma once

#include <otf2/otf2.h>
#include <exception>
#include <memory>
#include <string>

namespace taskscope::import::otf2 {

class Archive {
public:
    explicit Archive(const std::string& anchor_path);  // throws InputError
    ~Archive();
    Archive(const Archive&) = delete;
    Archive& operator=(const Archive&) = delete;

    OTF2_Reader* reader() const { return reader_; }
    std::string creator() const;
    std::string global_definitions_path() const { return stem_ + ".def"; }
    std::string path_of(OTF2_LocationRef location, std::string_view extension) const;

    // Why the library's last call failed. Forgets it.
    std::string take_error();

private:
    std::string stem_;
    std::string error_;
    OTF2_ErrorCallback former_error_callback_;
    OTF2_Reader* reader_;
};

// A record takes at least a byte. Asking the library for no more keeps it from looping in a damaged file.
std::uint64_t most_records_in(const std::string& path);

// No exception may pass through the library's frames.
class CallbackTarget {
public:
    template <typename Work>
    OTF2_CallbackCode guarded(Work work) {
        try {
            work();
            return OTF2_CALLBACK_SUCCESS;
        } catch (...) {
            failure_ = std::current_exception();
            return OTF2_CALLBACK_INTERRUPT;
        }
    }

    void rethrow_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    std::exception_ptr failure_;
};

}  // namespace taskscope::import::otf2
