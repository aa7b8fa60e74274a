// EZTrace with PLASMA's module, which sets a thread's state to a kernel's name, and to "wait" after it.
#include "trace/import/paje/dialect.hpp"

namespace taskscope::import::paje {
namespace {

class PlasmaDialect : public Dialect {
public:
    using Dialect::Dialect;

    std::optional<Meaning> meaning_of(StateStack& stack, NameId value, const Event& event) override {
        const std::string_view alias = event[Part::Value];
        const bool of_runtime = alias == "wait" || alias.starts_with("STV_") || alias.starts_with("QUARK_");
        if (of_runtime || stack.type.alias != "ST_Thread") return Meaning{value};
        return Meaning{.task = stack.container.process->add_task(value)};
    }
};

}  // namespace

std::unique_ptr<Dialect> plasma_dialect(Draft& draft) { return std::make_unique<PlasmaDialect>(draft); }

}  // namespace taskscope::import::paje
