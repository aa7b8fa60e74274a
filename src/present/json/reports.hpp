// The fields of each command's --json output. Scripts rely on them: docs/json.md is the contract.
#pragma once

#include "engine/query/diff.hpp"
#include "engine/query/forecast.hpp"
#include "engine/query/gate.hpp"
#include "engine/query/why.hpp"
#include "present/json/json_writer.hpp"

namespace taskscope {

inline constexpr int kJsonSchema = 1;

void write_efficiency(JsonWriter& json, const std::optional<Efficiency>& known);

void write_fields(JsonWriter& json, const Summary& summary);
void write_fields(JsonWriter& json, const Forecast& forecast);
void write_fields(JsonWriter& json, const Diff& diff);
void write_fields(JsonWriter& json, const GateResult& result);
void write_fields(JsonWriter& json, const Process& process, const TaskIndex& index, const Explanation& explanation,
                  Ns slack_ns);

}  // namespace taskscope
