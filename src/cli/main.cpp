#include "cli/command.hpp"

int main(int argc, char** argv) {
    using namespace taskscope::cli;
    return run_command_line(
        {run_command(), summary_command(), why_command(), predict_command(), sweep_command(), tune_command(),
         diff_command(), gate_command(), history_command(), view_command(), report_command(), export_command(),
         sql_command(), check_command(), top_command(), modules_command(), doctor_command(), help_command()},
        argc, argv);
}
