// Each command's answer, for people.
#pragma once

#include "engine/query/diff.hpp"
#include "engine/query/forecast.hpp"
#include "engine/query/gate.hpp"
#include "engine/query/why.hpp"
#include "present/text/page.hpp"

namespace taskscope {

// Without `everything`, lists are cut so that the summary fits one screen.
void write_text(Page& page, const Summary& summary, bool everything);
void write_text(Page& page, const Forecast& forecast);
void write_text(Page& page, const Diff& diff);
void write_text(Page& page, const GateResult& result);
void write_text(Page& page, const Process& process, const TaskIndex& index, const Explanation& explanation,
                Ns slack_ns);

}  // namespace taskscope
