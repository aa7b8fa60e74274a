// The records of messages between processes, in thread streams. docs/format.md gives each one's payload.
#pragma once

#include "inproc/wire/record.hpp"

namespace taskscope::wire::message {

inline constexpr auto kBlockedBegin = RecordType{timed(kCountedPayload, 8)};
inline constexpr auto kBlockedEnd = RecordType{timed(kCountedPayload, 9)};
inline constexpr auto kSend = RecordType{timed(kCountedPayload, 10)};
inline constexpr auto kReceive = RecordType{timed(kCountedPayload, 11)};
inline constexpr auto kReceivePost = RecordType{timed(kCountedPayload, 12)};
inline constexpr auto kRequestDone = RecordType{timed(kCountedPayload, 13)};
inline constexpr auto kCollective = RecordType{timed(kCountedPayload, 14)};
inline constexpr auto kRank = RecordType{timed(kCountedPayload, 15)};
// These two carry their own time, so that they do not move the thread's clock past it.
inline constexpr auto kEarlierBlockedBegin = RecordType{untimed(6, 8)};
inline constexpr auto kEarlierBlockedEnd = RecordType{untimed(6, 9)};
inline constexpr auto kProbe = RecordType{untimed(kCountedPayload, 12)};
inline constexpr auto kRequestReleased = RecordType{untimed(kCountedPayload, 13)};

}  // namespace taskscope::wire::message
