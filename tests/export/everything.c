/* `everything NAME [unfinished]`: one of each thing that an export can hold, with NAME wherever a text can go. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <taskscope/payload.h>
#include <taskscope/runtime.h>

#include "work.h"

struct tile {
    int32_t row;
    uint64_t key;
    double norm;
    char note[64];
};

static taskscope_class tile_class;

static void write_tile(void* payload, size_t bytes, void* tile) { memcpy(payload, tile, bytes); }

static taskscope_task submit(const char* kernel, uint64_t data, taskscope_access mode) {
    const taskscope_task task = taskscope_task_submit(taskscope_intern(kernel), TASKSCOPE_TASK_EXPLICIT);
    taskscope_task_access(data, mode);
    return task;
}

static void run(taskscope_task task) {
    taskscope_task_begin(task);
    sleep_for(2000);
    taskscope_task_end();
}

/* 3 readers before 3 others: 9 edges, which the model keeps as 6. */
static void fan(void) {
    taskscope_task tasks[6];
    for (int i = 0; i < 6; i++) {
        tasks[i] = submit(i < 3 ? "dgemm" : "update", 1, i < 3 ? TASKSCOPE_ACCESS_READ : TASKSCOPE_ACCESS_INOUTSET);
        taskscope_task_set(TASKSCOPE_ATTRIBUTE_SEQUENCE, i / 3);
    }
    for (int i = 0; i < 6; i++) run(tasks[i]);
}

/* A control task orders these two, which is no edge. */
static void relay(const char* name) {
    struct tile tile = {-3, UINT64_MAX, 0.25, ""};
    strncpy(tile.note, name, sizeof tile.note - 1);
    const taskscope_task first = submit(name, 2, TASKSCOPE_ACCESS_WRITE);
    taskscope_task_set(TASKSCOPE_ATTRIBUTE_PRIORITY, -2);
    taskscope_task_set(TASKSCOPE_ATTRIBUTE_FLOPS, 1234567);
    taskscope_task_set(TASKSCOPE_ATTRIBUTE_ITERATION, 7);
    taskscope_task_submit(0, TASKSCOPE_TASK_CONTROL);
    taskscope_task_access(2, TASKSCOPE_ACCESS_WRITE);
    const taskscope_task second = submit(name, 2, TASKSCOPE_ACCESS_WRITE);
    run(first);
    taskscope_task_payload(tile_class, &tile, 0);
    run(second);
}

/* The parent is interrupted by its child, and is not done before it. */
static void nest(void) {
    const taskscope_task parent = submit("parent", 3, TASKSCOPE_ACCESS_WRITE);
    taskscope_task_tag(parent, 0, 1);
    taskscope_task_begin(parent);
    sleep_for(1000);
    const taskscope_task child = submit("child", 4, TASKSCOPE_ACCESS_WRITE);
    taskscope_task_tag(child, 0, 2);
    taskscope_tag_depends(0, 1, 2, TASKSCOPE_EDGE_END);
    run(child);
    sleep_for(1000);
    taskscope_task_end();
}

static void overlapping_transfers(void) {
    taskscope_state_begin(TASKSCOPE_STATE_FETCHING);
    for (uint64_t id = 1; id <= 2; id++) taskscope_transfer_begin(id, id, 0, 1, 1000 * id);
    for (uint64_t id = 1; id <= 2; id++) taskscope_transfer_end(id);
    taskscope_state_end();
}

int main(int argc, char** argv) {
    if (argc < 2) return 2;
    const char* name = argv[1];
    const taskscope_field fields[] = {
        TASKSCOPE_FIELD(struct tile, row, SIGNED), TASKSCOPE_FIELD(struct tile, key, UNSIGNED),
        TASKSCOPE_FIELD(struct tile, norm, REAL), TASKSCOPE_FIELD(struct tile, note, TEXT)};
    const taskscope_class_info tile = {sizeof tile, sizeof(struct tile), "tile", fields, 4, write_tile};
    tile_class = taskscope_class_declare(&tile);
    const taskscope_worker_info worker = {.size = sizeof worker, .id = 5, .name = name, .kind = "cpu"};
    taskscope_worker_begin(&worker);
    taskscope_memory_node(0, name);

    taskscope_region_begin(taskscope_intern("solve"));
    fan();
    taskscope_counter(taskscope_intern(name), 0.5);
    taskscope_region_begin(taskscope_intern(name));
    relay(name);
    taskscope_region_end();
    taskscope_counter(taskscope_intern(name), -2);
    taskscope_region_end();
    overlapping_transfers();
    nest();
    if (argc > 2) {
        taskscope_task_begin(submit("stuck", 5, TASKSCOPE_ACCESS_WRITE));
        sleep_for(1000);
        abort();
    }
    return 0;
}
