// The C ABI of messages: each function encodes its arguments as one record.
#include <taskscope/messages.h>
#include <algorithm>

#include "inproc/recorder/thread_log.hpp"
#include "inproc/wire/message_records.hpp"

namespace {

namespace recorder = taskscope::recorder;
namespace wire = taskscope::wire;
namespace message = wire::message;
using wire::high_word;
using wire::low_word;
using wire::Word;

template <wire::RecordType Type, typename... Words>
void append(Words... words) {
    recorder::append<Type>(0, static_cast<Word>(words)...);
}

template <wire::RecordType Type>
void append_earlier(Word name, Word kind, std::uint64_t ago_ns) {
    const wire::Tick now = wire::read_clock(recorder::g_clock);
    append<Type>(name, kind, low_word(now), high_word(now), low_word(ago_ns), high_word(ago_ns));
}

template <wire::RecordType Type>
void append_envelope(taskscope_request request, const taskscope_envelope* envelope) {
    if (envelope == nullptr) return;
    const auto tag = static_cast<std::uint64_t>(envelope->tag);
    append<Type>(low_word(request), high_word(request), low_word(envelope->communicator),
                 high_word(envelope->communicator), low_word(tag), high_word(tag), low_word(envelope->bytes),
                 high_word(envelope->bytes), envelope->peer);
}

}  // namespace

extern "C" {

void taskscope_rank(uint32_t rank, uint32_t ranks) { append<message::kRank>(rank, ranks); }

void taskscope_blocked_begin(taskscope_name name, taskscope_call kind, uint64_t ago_ns) {
    if (ago_ns != 0) return append_earlier<message::kEarlierBlockedBegin>(name, kind, ago_ns);
    append<message::kBlockedBegin>(name, kind);
}

void taskscope_blocked_end(uint64_t ago_ns) {
    if (ago_ns != 0) return append_earlier<message::kEarlierBlockedEnd>(0, 0, ago_ns);
    append<message::kBlockedEnd>();
}

void taskscope_blocked_at(taskscope_name site) {
    append<wire::RecordType::Extension>(wire::ExtensionKind::CallSite, site);
}

void taskscope_blocked_on(int32_t peer, int32_t tag) {
    append<wire::RecordType::Extension>(wire::ExtensionKind::Awaited, peer, tag);
}

void taskscope_collective_sources(const int32_t* ranks, uint32_t count) {
    Word payload[1 + TASKSCOPE_MAX_SOURCES] = {static_cast<Word>(wire::ExtensionKind::Sources)};
    count = ranks != nullptr ? std::min<uint32_t>(count, TASKSCOPE_MAX_SOURCES) : 0;
    std::copy_n(ranks, count, payload + 1);
    recorder::append_slowly(wire::RecordType::Extension, 0, {payload, count + 1});
}

void taskscope_send(taskscope_request request, const taskscope_envelope* envelope) {
    append_envelope<message::kSend>(request, envelope);
}

void taskscope_receive_post(taskscope_request request) {
    append<message::kReceivePost>(low_word(request), high_word(request));
}

void taskscope_receive(taskscope_request request, const taskscope_envelope* envelope) {
    append_envelope<message::kReceive>(request, envelope);
}

void taskscope_probe(const taskscope_envelope* envelope) { append_envelope<message::kProbe>(0, envelope); }

void taskscope_collective(taskscope_request request, uint64_t communicator, uint64_t sequence, uint32_t members,
                          taskscope_pattern pattern, int32_t root) {
    append<message::kCollective>(low_word(request), high_word(request), low_word(communicator), high_word(communicator),
                                 low_word(sequence), high_word(sequence), members, pattern, root);
}

void taskscope_request_done(taskscope_request request) {
    append<message::kRequestDone>(low_word(request), high_word(request));
}

void taskscope_request_released(taskscope_request request, uint64_t data) {
    append<message::kRequestReleased>(low_word(request), high_word(request), low_word(data), high_word(data));
}

void taskscope_message_task(taskscope_task task) {
    append<wire::RecordType::Extension>(wire::ExtensionKind::MessageTask, low_word(task), high_word(task));
}

void taskscope_task_submitted_with(taskscope_task task, taskscope_task origin) {
    append<wire::RecordType::Extension>(wire::ExtensionKind::SubmittedWith, low_word(task), high_word(task),
                                        low_word(origin), high_word(origin));
}

}  // extern "C"
