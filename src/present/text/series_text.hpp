// sweep, tune and history, for people.
#pragma once

#include "engine/series/history.hpp"
#include "engine/series/sweep.hpp"
#include "engine/series/tuning.hpp"
#include "present/text/page.hpp"

namespace taskscope {

void write_text(Page& page, const Sweep& sweep);
void write_text(Page& page, const Tuning& tuning);
void write_text(Page& page, const History& history);

// "A=1 B=2", quoted for a shell.
std::string assignments_of(const Setting& setting);

}  // namespace taskscope
