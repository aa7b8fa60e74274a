#include "present/timeline/notable_tasks.hpp"

namespace taskscope {

NotableTasks notable_tasks_of(const TraceView& view) {
    NotableTasks notable;
    for (std::size_t i = 0; i < view.processes.size(); ++i) {
        const ProcessView& own = *view.processes[i];
        const Process& process = own.analysis.process;
        Column<LabelId, NotableTasks::OfKernel*> by_label(process.labels.size(), nullptr);
        for (const TaskId task : own.index.in_order()) {
            if (!process.tasks.counted(task)) continue;
            NotableTasks::OfKernel*& kernel = by_label[process.tasks.kernel[task]];
            if (kernel == nullptr) kernel = &notable.by_kernel[process.kernel_of(task).name];
            notable.last.keep_better({i, task, process.end_ns(task) + own.offset_ns});
            kernel->longest.keep_better({i, task, process.own_ns(task)});
            if (!own.classes.is_outlier(task)) continue;
            ++kernel->outliers;
            kernel->worst_outlier.keep_better({i, task, process.own_ns(task)});
        }
    }
    return notable;
}

}  // namespace taskscope
