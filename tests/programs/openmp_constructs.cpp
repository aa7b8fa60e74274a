// One OpenMP construct per case. Each prints a result that tracing must not change.
#include <omp.h>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>

#include "work.h"

namespace {

std::atomic<long> g_result;

void depend_modes() {
    [[maybe_unused]] static int x;
#pragma omp task depend(out : x)
    g_result += 1;
    for (int i = 0; i < 3; ++i) {
#pragma omp task depend(in : x)
        g_result += 10;
    }
    for (int i = 0; i < 2; ++i) {
#pragma omp task depend(mutexinoutset : x)
        g_result += 100;
    }
#pragma omp task depend(inout : x)
    g_result += 1000;
}

void depend_objects() {
    [[maybe_unused]] static int x;
    omp_depend_t writes;
#pragma omp depobj(writes) depend(inout : x)
    for (int i = 0; i < 4; ++i) {
#pragma omp task depend(depobj : writes)
        g_result += ++x;
    }
#pragma omp taskwait
#pragma omp depobj(writes) destroy
}

long fibonacci(int n) {
    if (n < 2) return n;
    long a = 0;
    long b = 0;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b)
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

// The grandchild is joined by the group, and so precedes the last sleep: the span is three sleeps.
void taskgroup() {
#pragma omp taskgroup
    {
#pragma omp task
        {
            sleep_for(20000);
#pragma omp task
            sleep_for(20000);
        }
    }
    sleep_for(20000);
}

void taskloops() {
#pragma omp taskloop num_tasks(100)
    for (int i = 0; i < 1000; ++i) g_result += i;
    const volatile unsigned long long base = 1ULL << 63;
    const unsigned long long first = base;
#pragma omp taskloop num_tasks(5) nogroup
    for (unsigned long long i = first; i < first + 50; ++i) g_result += 1;
#pragma omp taskwait
    long sum = 0;
#pragma omp taskloop num_tasks(4) reduction(+ : sum)
    for (int i = 0; i < 100; ++i) sum += i;
    g_result += sum;
}

void untied() {
    for (int i = 0; i < 20; ++i) {
#pragma omp task untied
        {
            sleep_for(200);
#pragma omp task
            g_result += 1;
#pragma omp taskyield
            sleep_for(200);
#pragma omp taskwait
            g_result += 10;
        }
    }
}

// The successor of the detached task runs only after the sleeper has fulfilled the event: the span is two sleeps.
void detach() {
    [[maybe_unused]] static int x;
    omp_event_handle_t event{};
#pragma omp task detach(event) depend(out : x)
    g_result += 1;
#pragma omp task firstprivate(event)
    {
        sleep_for(30000);
        omp_fulfill_event(event);
    }
#pragma omp task depend(in : x)
    sleep_for(30000);
#pragma omp taskwait
}

void undeferred() {
    [[maybe_unused]] static int x;
    const std::string text(100, 'a');
#pragma omp task depend(out : x)
    x = 1;
#pragma omp task if (false) depend(inout : x) firstprivate(text)
    x += static_cast<int>(text.size());
#pragma omp task depend(in : x)
    g_result += x;
#pragma omp taskwait depend(inout : x)
#pragma omp task
    g_result += 1;
}

void large_arguments() {
    struct alignas(128) Block {
        std::array<long, 300> values;
    } block{};
    block.values.back() = 7;
#pragma omp task firstprivate(block)
    g_result += block.values.back();
}

void task_reduction() {
    long sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int i = 1; i <= 10; ++i) {
#pragma omp task in_reduction(+ : sum)
        sum += i;
    }
    g_result += sum;
}

void nested_teams() {
    for (int i = 0; i < 3; ++i) {
#pragma omp task
#pragma omp parallel num_threads(2)
#pragma omp single
        {
#pragma omp task
            g_result += 1;
        }
    }
}

void worksharing() {
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 100; ++i) g_result += i;
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < 100; ++i) g_result += i;
#pragma omp parallel sections
    {
#pragma omp section
        g_result += 1;
#pragma omp section
        g_result += 2;
    }
    long sum = 0;
#pragma omp parallel reduction(task, + : sum)
    {
        int copied = 0;
#pragma omp single copyprivate(copied)
        copied = 5;
#pragma omp for schedule(guided)
        for (int i = 0; i < 8; ++i) {
#pragma omp task in_reduction(+ : sum)
            sum += copied;
        }
#pragma omp barrier
    }
    g_result += sum;
}

void target_tasks() {
    [[maybe_unused]] static int x;
    [[maybe_unused]] static int y;
    const std::array<int, 3> addends{1, 20, 300};
    int sum = 0;
#pragma omp task depend(out : x)
    sleep_for(20000);
#pragma omp target nowait depend(in : x) depend(out : y) firstprivate(addends) map(tofrom : sum)
    {
        sleep_for(20000);
        sum = addends[0] + addends[1] + addends[2];
    }
#pragma omp task depend(in : y) shared(sum)
    {
        sleep_for(20000);
        g_result = sum;
    }
#pragma omp taskwait
}

// The ten wait for the task that cancels them, which waits until they exist.
void cancelled() {
    [[maybe_unused]] static int x;
    static std::atomic<bool> created;
#pragma omp taskgroup
    {
#pragma omp task depend(out : x)
        {
            while (!created) sleep_for(100);
#pragma omp cancel taskgroup
        }
        for (int i = 0; i < 10; ++i) {
#pragma omp task depend(in : x)
            g_result += 1;
        }
        created = true;
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> in_single{{"depend_modes", depend_modes},
                                                      {"depend_objects", depend_objects},
                                                      {"recursion", [] { g_result = fibonacci(12); }},
                                                      {"taskgroup", taskgroup},
                                                      {"taskloops", taskloops},
                                                      {"untied", untied},
                                                      {"detach", detach},
                                                      {"undeferred", undeferred},
                                                      {"large_arguments", large_arguments},
                                                      {"task_reduction", task_reduction},
                                                      {"target_tasks", target_tasks},
                                                      {"cancelled", cancelled},
                                                      {"nested_teams", nested_teams}};
    const std::string name = argc > 1 ? argv[1] : "";
    if (const auto found = in_single.find(name); found != in_single.end()) {
        omp_set_max_active_levels(2);
#pragma omp parallel
#pragma omp single
        found->second();
    } else if (name == "worksharing") {
        worksharing();
    } else if (name == "orphaned") {
        g_result = fibonacci(5);
    } else {
        return 2;
    }
    std::printf("%ld\n", g_result.load());
    return 0;
}
