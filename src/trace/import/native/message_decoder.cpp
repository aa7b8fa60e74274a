#include "trace/import/native/message_decoder.hpp"

#include <taskscope/messages.h>
#include <utility>

#include "inproc/wire/message_records.hpp"
#include "trace/import/native/thread_decoder.hpp"

namespace taskscope::native {
namespace {

namespace message = wire::message;
using Half = CommunicationFacts::Half;
using List = CommunicationFacts::List;

std::int32_t rank_from(wire::Word word) { return word < kMaxRanks ? static_cast<std::int32_t>(word) : kNoRank; }

class MessageDecoder {
public:
    MessageDecoder(const wire::Record& record, const Metadata& metadata, const TaskNumbering& numbering,
                   ThreadBuilder& builder)
        : fields_(record.payload),
          metadata_(metadata),
          row_(numbering),
          builder_(builder),
          facts_(builder.facts().communication) {}

    void decode(const wire::Record& record) {
        const wire::RecordType type = record.type;
        if (type == wire::RecordType::Extension) return extend(static_cast<wire::ExtensionKind>(fields_.word()));
        if (type == message::kBlockedBegin || type == message::kEarlierBlockedBegin)
            return begin_call(!wire::is_timed(type));
        if (type == message::kBlockedEnd || type == message::kEarlierBlockedEnd) return end_call(!wire::is_timed(type));
        if (type == message::kSend) return send();
        if (type == message::kReceive) return receive();
        if (type == message::kCollective) return collective();
        if (type == message::kReceivePost)
            return facts_.halves.push_back({fields_.wide(), Half::Kind::Posted, List::None, 0, posted_ns()});
        if (type == message::kRequestDone) return complete(fields_.wide(), List::None, 0);
        if (type == message::kRequestReleased) return released();
        if (type == message::kProbe) return probe();
        if (type == message::kRank) return rank();
    }

private:
    Ns posted_ns() const { return facts_.call ? facts_.call->begin_ns : builder_.now_ns(); }

    void move_to_stated_time() {
        const Ns recorded_ns = metadata_.clock.time_ns(fields_.wide());
        const auto ago_ns = static_cast<Ns>(std::min(fields_.wide(), static_cast<std::uint64_t>(recorded_ns)));
        builder_.at(std::max(builder_.now_ns(), recorded_ns - ago_ns));
    }

    void begin_call(bool earlier) {
        const LabelId name = metadata_.label(fields_.word());
        const bool joins = fields_.word() == TASKSCOPE_CALL_JOINS;
        if (earlier) move_to_stated_time();
        facts_.call = {builder_.now_ns(),         name,
                       facts_.sends.size(),       facts_.receives.size(),
                       facts_.collectives.size(), facts_.halves.size()};
        builder_.begin_state(joins ? StateKind::Joining : StateKind::Communicating);
        builder_.place_state(name);
        builder_.begin_region(name);
    }

    void extend(wire::ExtensionKind kind) {
        if (kind == wire::ExtensionKind::CallSite && facts_.call) {
            builder_.place_state(facts_.call->site = metadata_.label(fields_.word()));
        } else if (kind == wire::ExtensionKind::Awaited && facts_.call) {
            facts_.call->peer = rank_from(fields_.word());
            facts_.call->tag = static_cast<std::int32_t>(fields_.word());
        } else if (kind == wire::ExtensionKind::Sources && !facts_.collectives.empty()) {
            for (const wire::Word source : fields_.rest())
                facts_.collectives.back().sources.push_back(rank_from(source));
        } else if (kind == wire::ExtensionKind::MessageTask && facts_.last_message != List::None) {
            (facts_.last_message == List::Sends ? facts_.sends : facts_.receives).back().task = row_(fields_.wide());
        } else if (kind == wire::ExtensionKind::SubmittedWith) {
            const CommunicationFacts::Discovered found{row_(fields_.wide()), row_(fields_.wide())};
            if (found.task && found.origin) facts_.discovered.push_back(found);
        }
    }

    void end_call(bool earlier) {
        if (earlier) {
            fields_.wide();
            move_to_stated_time();
        }
        builder_.end_region();
        builder_.end_state();
        if (!facts_.call) return;
        const CommunicationFacts::OpenCall call = *std::exchange(facts_.call, std::nullopt);
        const Interval wait{call.begin_ns, builder_.now_ns()};
        const auto mark = [&](auto& requests, std::size_t first) {
            for (Request& request : std::span(requests).subspan(first)) {
                if (request.completed_ns != kUnobserved && request.wait.duration_ns() == 0) request.wait = wait;
            }
        };
        mark(facts_.sends, call.sends);
        mark(facts_.receives, call.receives);
        mark(facts_.collectives, call.collectives);
        for (Half& half : std::span(facts_.halves).subspan(call.halves)) half.wait = wait;
        if (facts_.probed && facts_.probed->wait.duration_ns() == 0) facts_.probed->wait = wait;
    }

    MessageEnd read_envelope() {
        return {{posted_ns()},
                fields_.wide(),
                static_cast<std::int64_t>(fields_.wide()),
                fields_.wide(),
                rank_from(fields_.word())};
    }

    template <typename Row>
    void post(std::uint64_t id, Row request, List list, BigVector<Row>& rows) {
        if (id == 0) {
            request.completed_ns = builder_.now_ns();
        } else {
            facts_.halves.push_back(
                {id, Half::Kind::Posted, list, static_cast<std::uint32_t>(rows.size()), posted_ns()});
        }
        rows.push_back(std::move(request));
    }

    void complete(std::uint64_t id, List list, std::size_t row) {
        facts_.releases_before = builder_.facts().releases.size();
        if (id != 0)
            facts_.halves.push_back(
                {id, Half::Kind::Completed, list, static_cast<std::uint32_t>(row), builder_.now_ns()});
    }

    void send() {
        const std::uint64_t id = fields_.wide();
        post(id, read_envelope(), List::Sends, facts_.sends);
        facts_.last_message = List::Sends;
    }

    // After a probe, it was the probe that waited.
    void receive() {
        const std::uint64_t id = fields_.wide();
        MessageEnd end = read_envelope();
        end.completed_ns = builder_.now_ns();
        if (const std::optional<MessageEnd>& probed = facts_.probed;
            probed && std::tie(probed->communicator, probed->tag, probed->peer) ==
                          std::tie(end.communicator, end.tag, end.peer)) {
            end.wait = probed->wait;
            facts_.probed.reset();
        }
        complete(id, List::Receives, facts_.receives.size());
        facts_.receives.push_back(end);
        facts_.last_message = List::Receives;
    }

    void probe() {
        fields_.wide();
        facts_.probed = read_envelope();
    }

    void collective() {
        const std::uint64_t id = fields_.wide();
        Collective entry{{posted_ns()}, fields_.wide(), fields_.wide(), fields_.word()};
        const wire::Word pattern = fields_.word();
        entry.pattern = pattern <= TASKSCOPE_PATTERN_LISTED ? static_cast<Pattern>(pattern) : Pattern::Unknown;
        entry.root = rank_from(fields_.word());
        entry.name = facts_.call ? facts_.call->name : LabelId(0);
        post(id, entry, List::Collectives, facts_.collectives);
    }

    void released() {
        const BigVector<Release>& releases = builder_.facts().releases;
        facts_.halves.push_back(
            {.id = fields_.wide(),
             .kind = Half::Kind::Released,
             .time_ns = builder_.now_ns(),
             .data = fields_.wide(),
             .task = releases.size() > facts_.releases_before ? releases[facts_.releases_before].task : TaskId()});
    }

    void rank() {
        const wire::Word own = fields_.word();
        const wire::Word ranks = fields_.word();
        if (own >= ranks || ranks > kMaxRanks) return;
        facts_.rank = rank_from(own);
        facts_.ranks = ranks;
    }

    wire::FieldReader fields_;
    const Metadata& metadata_;
    const TaskNumbering& row_;
    ThreadBuilder& builder_;
    CommunicationFacts& facts_;
};

}  // namespace

void decode_message_record(const wire::Record& record, const Metadata& metadata, const TaskNumbering& numbering,
                           ThreadBuilder& builder) {
    MessageDecoder(record, metadata, numbering, builder).decode(record);
}

}  // namespace taskscope::native
