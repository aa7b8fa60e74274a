// Each command's answer, for people.
#pragma once

#include "export/text/page.hpp"
#include "query/diff.hpp"
#include "query/forecast.hpp"
#include "query/gate.hpp"
#include "query/why.hpp"

namespace taskscope {

// Without `everything`, lists are cut so that the summary fits one screen.
void write_text(Page& page, const Summary& summary, bool everything);
void write_text(Page& page, const Forecast& forecast);
void write_text(Page& page, const Diff& diff);
void write_text(Page& page, const GateResult& result);
void write_text(Page& page, const Process& process, const TaskIndex& index, const Explanation& explanation,
                Ns slack_ns);

}  // namespace taskscope
