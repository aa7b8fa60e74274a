#include "engine/analysis/time_slices.hpp"

namespace taskscope {

TimeSlices::TimeSlices(const Process& process) {
    // Every slice looks at every thread.
    const std::size_t strands_per_slice = std::max<std::size_t>(512, 64 * process.threads.size());
    constexpr std::size_t kSamplesPerSlice = 8;
    std::vector<Ns> samples_ns;
    for (std::size_t i = 0; i < process.strands.size(); i += strands_per_slice / kSamplesPerSlice)
        samples_ns.push_back(process.strands.begin_ns[StrandId(i)]);
    std::sort(samples_ns.begin(), samples_ns.end());
    Interval all{0, process.duration_ns};
    for (const Thread& thread : process.threads) {
        const Interval life = thread.worker ? thread.worker->lifetime : all;
        all = {std::min(all.begin_ns, life.begin_ns), std::max(all.end_ns, life.end_ns)};
    }
    edges_ns_.push_back(all.begin_ns);
    for (std::size_t i = kSamplesPerSlice; i < samples_ns.size(); i += kSamplesPerSlice) {
        if (edges_ns_.back() < samples_ns[i] && samples_ns[i] < all.end_ns) edges_ns_.push_back(samples_ns[i]);
    }
    edges_ns_.push_back(all.end_ns + 1);  // an empty strand may begin at the very end
}

std::size_t TimeSlices::search(Ns time_ns) const {
    const auto inner = edges_ns_.begin() + 1;
    return static_cast<std::size_t>(std::upper_bound(inner, edges_ns_.end() - 1, time_ns) - inner);
}

}  // namespace taskscope
