#include "record/tasks.h"

#include <stdio.h>

#include "host/process.h"

static void directory_leave(const struct task_table *table, int32_t tid)
{
    if (table->directory != NULL && id_map_find(table->directory, tid) == table) {
        id_map_remove(table->directory, tid);
    }
}

struct task *tasks_add(struct task_table *table, struct task_ids ids, const struct task *parent)
{
    struct process *process = id_map_find(&table->processes, ids.pid);
    if (process == NULL) {
        process = NEW(struct process, 1);
        id_map_put(&table->processes, ids.pid, process);
    }
    process->threads++;

    struct task *task = NEW(struct task, 1);
    *task = (struct task){
        .facts = {.pid = ids.pid, .tid = ids.tid},
        .index = NO_ID,
        .cpu = NO_CPU,
        .last_block = SIZE_MAX,
    };
    if (parent != NULL) {
        task->name = parent->name;
    }
    id_map_put(&table->tasks, ids.tid, task);
    // Another table has the id only if it missed that thread's exit.
    if (table->directory != NULL) {
        id_map_put(table->directory, ids.tid, table);
    }
    return task;
}

void tasks_mark_exiting(struct task_table *table, struct task *task)
{
    if (task->life != TASK_ALIVE) {
        return;
    }
    task->life = TASK_EXITING;
    struct process *process = id_map_find(&table->processes, task->facts.pid);
    if (--process->threads == 0) {
        id_map_remove(&table->processes, task->facts.pid);
        free(process);
        namer_exit(table->namer, task->facts.pid);
    }
}

void tasks_remove(struct task_table *table, struct task *task)
{
    tasks_mark_exiting(table, task);
    id_map_remove(&table->tasks, task->facts.tid);
    directory_leave(table, task->facts.tid);
    free(task);
}

static void name_set(struct thread_name *name, const char *text)
{
    snprintf(name->text, sizeof name->text, "%.*s", (int)sizeof name->text - 1, text);
}

// A new thread of an ordinary process needs nothing from /proc.
void tasks_look_up(const struct task_table *table, struct task *task)
{
    struct process *process = id_map_find(&table->processes, task->facts.pid);
    bool named = task->name.text[0] != '\0';
    if (process != NULL && process->looked_up && !process->nested) {
        task->facts.namespace_tid = task->facts.tid;
        if (named) {
            return;
        }
    }
    struct task_status status;
    if (!process_read_status(table->root, task->facts.tid, &status) ||
        status.pid != task->facts.pid) {
        return;
    }
    task->facts.namespace_tid = status.namespace_tid;
    if (!named) {
        name_set(&task->name, status.name);
    }
    if (process != NULL) {
        process->looked_up = true;
        process->nested = status.namespace_pid != status.pid;
    }
}

static void task_enter(struct task_table *table, struct task *task, struct draft *draft)
{
    if (task->facts.serial == 0) {
        task->facts.serial = ++table->serials;
        if (task->facts.namespace_tid == 0) {
            tasks_look_up(table, task);
        }
    }
    task->index = (uint32_t)draft->timeline.threads.count;
    ARRAY_PUSH(draft->timeline.threads, task->facts);
    ARRAY_PUSH(draft->names, task->name);
}

uint32_t tasks_enter(struct task_table *table, struct task *task, struct draft *draft)
{
    task->active = true;
    if (task->index == NO_ID) {
        // The main thread names the process and gives its id in a namespace, even if it never runs.
        struct task *main_thread = tasks_find(table, task->facts.pid);
        if (main_thread != NULL && main_thread != task && main_thread->facts.serial == 0 &&
            main_thread->life == TASK_ALIVE) {
            task_enter(table, main_thread, draft);
        }
        task_enter(table, task, draft);
    }
    return task->index;
}

void task_rename(struct task *task, const char *name, struct draft *draft)
{
    name_set(&task->name, name);
    if (task->index != NO_ID) {
        draft->names.items[task->index] = task->name;
    }
}

task_list tasks_list(const struct task_table *table)
{
    task_list list = {0};
    for (size_t slot = 0; slot < table->tasks.slot_count; slot++) {
        if (table->tasks.slots[slot].id != 0) {
            ARRAY_PUSH(list, table->tasks.slots[slot].value);
        }
    }
    return list;
}

void tasks_free(struct task_table *table)
{
    id_map_free(&table->tasks, free);
    id_map_free(&table->processes, free);
}
