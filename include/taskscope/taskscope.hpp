// The library for C++20: scopes that end what they begin, and task classes from plain structs.
#pragma once

#include <taskscope/live.h>
#include <taskscope/monitor.h>
#include <taskscope/payload.h>
#include <taskscope/runtime.h>

#include <initializer_list>
#include <optional>
#include <type_traits>

namespace taskscope {
inline namespace api {

// Interning looks the text up, so keep a Name where a region is frequent.
class Name {
public:
    Name(const char* text) : id_(taskscope_intern(text)) {}  // NOLINT(google-explicit-constructor)
    taskscope_name id() const { return id_; }

private:
    taskscope_name id_;
};

class Scope {
public:
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

protected:
    Scope() = default;
    ~Scope() = default;
};

class [[nodiscard]] RegionScope : Scope {
public:
    explicit RegionScope(Name name) { taskscope_region_begin(name.id()); }
    ~RegionScope() { taskscope_region_end(); }
};

// Switches profiling on or off, and then back to what it was.
class [[nodiscard]] ProfilingScope : Scope {
public:
    explicit ProfilingScope(bool on) : previous_(taskscope_profiling_set(on ? 1 : 0)) {}
    ~ProfilingScope() { taskscope_profiling_set(previous_); }

private:
    int previous_;
};

class [[nodiscard]] MonitorScope : Scope {
public:
    explicit MonitorScope(taskscope_monitor monitor)
        : monitor_(monitor), started_(taskscope_monitor_start(monitor) == 0) {}
    explicit MonitorScope(const char* name) : MonitorScope(taskscope_monitor_named(name)) {}
    ~MonitorScope() {
        if (started_) taskscope_monitor_stop(monitor_);
    }

private:
    taskscope_monitor monitor_;
    bool started_;
};

class [[nodiscard]] WorkerScope : Scope {
public:
    // A thread that runs nothing but tasks.
    WorkerScope(uint32_t id, const char* name, const char* kind = "cpu") {
        const taskscope_worker_info info{sizeof info, id, 0, 1, name, kind, 0};
        taskscope_worker_begin(&info);
    }
    ~WorkerScope() { taskscope_worker_end(); }
};

class [[nodiscard]] StateScope : Scope {
public:
    explicit StateScope(taskscope_state state) { taskscope_state_begin(state); }
    ~StateScope() { taskscope_state_end(); }
};

class [[nodiscard]] WaitScope : Scope {
public:
    explicit WaitScope(taskscope_wait kind) { taskscope_wait_begin(kind); }
    ~WaitScope() { taskscope_wait_end(); }
};

// `Source` is the runtime's own record of a task; `Write` fills in a Payload from it.
template <typename Payload, typename Source, void (*Write)(Payload&, const Source&)>
class PayloadClass {
    static_assert(std::is_trivially_copyable_v<Payload> && alignof(Payload) <= 8);

public:
    PayloadClass(const char* name, std::initializer_list<taskscope_field> fields) {
        const taskscope_class_info info{sizeof info, sizeof(Payload), name, fields.begin(), fields.size(), write};
        id_ = taskscope_class_declare(&info);
    }
    taskscope_class id() const { return id_; }

private:
    static void write(void* payload, size_t /*bytes*/, void* source) {
        Write(*static_cast<Payload*>(payload), *static_cast<const Source*>(source));
    }

    taskscope_class id_;
};

class [[nodiscard]] TaskScope : Scope {
public:
    explicit TaskScope(taskscope_task task) { taskscope_task_begin(task); }
    // The payload is written when the scope ends, so `source` must outlive it.
    template <typename Payload, typename Source, void (*Write)(Payload&, const Source&)>
    TaskScope(taskscope_task task, const PayloadClass<Payload, Source, Write>& task_class, const Source& source)
        : class_(task_class.id()), source_(const_cast<Source*>(&source)) {
        taskscope_task_begin(task);
    }
    ~TaskScope() {
        taskscope_task_end();
        if (source_ != nullptr) taskscope_task_payload(class_, source_, 0);
    }

private:
    taskscope_class class_ = 0;
    void* source_ = nullptr;
};

inline std::optional<taskscope_task_figures> read_task(taskscope_task task) {
    taskscope_task_figures figures{};
    figures.size = sizeof figures;
    return taskscope_task_read(task, &figures) == 0 ? std::optional(figures) : std::nullopt;
}

// Reading resets them.
inline std::optional<taskscope_worker_figures> read_worker(int32_t worker) {
    taskscope_worker_figures figures{};
    figures.size = sizeof figures;
    return taskscope_worker_read(worker, &figures) == 0 ? std::optional(figures) : std::nullopt;
}

inline std::optional<taskscope_monitor_figures> read_monitor(taskscope_monitor monitor,
                                                             int threads = TASKSCOPE_ALL_THREADS) {
    taskscope_monitor_figures figures{};
    figures.size = sizeof figures;
    return taskscope_monitor_read(monitor, threads, &figures) == 0 ? std::optional(figures) : std::nullopt;
}

}  // namespace api
}  // namespace taskscope
