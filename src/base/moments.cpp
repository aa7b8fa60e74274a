#include "base/moments.hpp"

#include "base/radix_sort.hpp"

namespace taskscope {

void Moments::begin_run() {
    run_begins_.push_back(words_.size());
    last_ns_ = 0;
    recoded_ = {words_.size()};
}

void Moments::sort_added() {
    if (unsorted_.empty()) return;
    radix_sort(unsorted_, kCodeBits);
    begin_run();
    for (const std::uint64_t key : unsorted_) append(static_cast<Ns>(key >> kCodeBits), key & kCodeMask);
    unsorted_.clear();
}

Moments::Reader::Reader(Moments& moments) : moments_(moments) {
    moments.sort_added();
    const std::vector<std::size_t>& begins = moments.run_begins_;
    for (std::size_t i = 0; i < begins.size(); ++i) {
        runs_.push_back({{begins[i]}, i + 1 < begins.size() ? begins[i + 1] : moments.words_.size()});
        offer_next_of(i);
    }
    take();
}

}  // namespace taskscope
