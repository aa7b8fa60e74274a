#include "record/live/statistics.hpp"

#include <bit>

#include "inproc/wire/record_writer.hpp"

namespace taskscope::live {
namespace {

using wire::RecordType;
using wire::RecordWriter;

constexpr std::size_t kFixedWords = 32;
// Keeps sums of damaged figures inside 64 bits.
constexpr std::uint64_t kLargestFigure = std::uint64_t{1} << 52;

std::uint64_t bits_of(std::optional<double> value) { return std::bit_cast<std::uint64_t>(value.value_or(NAN)); }
std::uint64_t bits_of(Ns time_ns) { return static_cast<std::uint64_t>(time_ns); }

std::optional<double> read_optional(wire::FieldReader& fields) {
    const auto value = std::bit_cast<double>(fields.wide());
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

Ns read_ns(wire::FieldReader& fields) { return static_cast<Ns>(std::min(fields.wide(), kLargestFigure << 8)); }

NameTotals read_name_totals(wire::FieldReader& fields) {
    const Ns total_ns = read_ns(fields);
    const Ns min_ns = read_ns(fields);
    NameTotals totals{{}, read_optional(fields), read_optional(fields)};
    std::vector<Durations::Bucket> buckets;
    Ns shared_ns = 0;  // it stands as a bucket without a count
    while (!fields.rest().empty()) {
        const std::uint64_t count = std::min(fields.wide(), kLargestFigure);
        const bool folded = wire::FieldReader(fields).wide() == bits_of(kUnobserved);
        const Ns max_ns = read_ns(fields);
        if (count == 0) {
            shared_ns = max_ns;
        } else {
            buckets.push_back({count, folded ? kUnobserved : max_ns});
        }
    }
    totals.durations = Durations::restore(buckets, total_ns, min_ns, shared_ns);
    return totals;
}

}  // namespace

void Statistics::encode(const std::function<void(std::span<const wire::Word>)>& add_record) const {
    std::vector<wire::Word> buffer(kFixedWords);
    add_record(
        RecordWriter(buffer.data(), RecordType::TransferTotals, 0).wide(transfer_count).wide(transfer_bytes).words());
    for (const auto& [stream, worker] : workers) {
        RecordWriter record(buffer.data(), RecordType::WorkerTotals, stream);
        record.word(worker.system_id).word(worker.id).word(worker.name).word(worker.kind).word(worker.memory_node);
        record.word(worker.running).wide(worker.begin_tick).wide(worker.end_tick).wide(worker.tasks);
        add_record(record.wide(bits_of(worker.executing_ns)).wide(bits_of(worker.sleeping_ns)).words());
    }
    for (const auto& [key, totals] : names) {
        std::vector<Durations::Bucket> buckets = totals.durations.buckets();
        if (totals.durations.shared_ns() > 0) buckets.push_back({0, totals.durations.shared_ns()});
        buffer.resize(kFixedWords + 4 * buckets.size());
        RecordWriter record(buffer.data(), RecordType::NameTotals, key.second);
        record.word(static_cast<wire::Word>(key.first));
        record.wide(bits_of(totals.durations.total_ns())).wide(bits_of(totals.durations.min_ns()));
        record.wide(bits_of(totals.flops)).wide(bits_of(totals.bytes));
        for (const Durations::Bucket& bucket : buckets) record.wide(bucket.count).wide(bits_of(bucket.max_ns));
        add_record(record.words());
    }
}

bool Statistics::decode(const wire::Record& record) {
    wire::FieldReader fields(record.payload);
    switch (record.type) {
        case RecordType::TransferTotals:
            transfer_count = fields.wide();
            transfer_bytes = fields.wide();
            return true;
        case RecordType::WorkerTotals:
            workers[record.argument] = {fields.word(), fields.word(),   fields.word(),  fields.word(),
                                        fields.word(), fields.word(),   fields.wide(),  fields.wide(),
                                        fields.wide(), read_ns(fields), read_ns(fields)};
            return true;
        case RecordType::NameTotals:
            if (const wire::Word subject = fields.word(); subject <= static_cast<wire::Word>(Subject::Region))
                names[{static_cast<Subject>(subject), record.argument}] = read_name_totals(fields);
            return true;
        default: return false;
    }
}

}  // namespace taskscope::live
