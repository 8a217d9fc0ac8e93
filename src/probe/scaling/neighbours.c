#include "probe/scaling/neighbours.h"

#include <unistd.h>

#include "host/process.h"
#include "record/kernel/records.h"

struct neighbour {
    char name[64];
};

static struct neighbour *neighbour_add(struct neighbours *neighbours, int32_t pid, const char *name)
{
    struct neighbour *neighbour = NEW(struct neighbour, 1);
    snprintf(neighbour->name, sizeof neighbour->name, "%s", name);
    id_map_put(&neighbours->by_pid, pid, neighbour);
    ARRAY_PUSH(neighbours->all, neighbour);
    return neighbour;
}

static const struct neighbour *neighbour_find(struct neighbours *neighbours, int32_t pid)
{
    const struct neighbour *known = id_map_find(&neighbours->by_pid, pid);
    if (known != NULL) {
        return known;
    }
    if (pid == getpid()) {
        return neighbour_add(neighbours, pid, "[recorder]");
    }
    struct task_status status;
    bool exists = process_read_status(HOST_ROOT, pid, &status);
    return neighbour_add(neighbours, pid, exists ? status.name : "[ended]");
}

// Many are gone before /proc can be asked, so their forks and execs name them.
static void names_follow(struct neighbours *neighbours, const struct perf_event_header *header)
{
    const struct task_record *fork = (const void *)header;
    const struct name_record *named = (const void *)header;
    if (header->type == PERF_RECORD_FORK && fork->pid > 0 && fork->parent_pid > 0 &&
        fork->pid != fork->parent_pid) {
        neighbour_add(neighbours, fork->pid, neighbour_find(neighbours, fork->parent_pid)->name);
    } else if (header->type == PERF_RECORD_COMM && named->ids.pid > 0 &&
               named->ids.pid == named->ids.tid) {
        neighbour_add(neighbours, named->ids.pid, named->name);
    }
}

// The process on the CPU after the record: 0 for none, and -1 if the record doesn't tell.
static int32_t holder_of(const struct raw_record *record)
{
    const struct perf_event_header *header = record->header;
    if (header->type == PERF_RECORD_SAMPLE && record->ring == RING_SAMPLES) {
        return ((const struct sample_record *)header)->ids.pid;
    }
    if (header->type == PERF_RECORD_SWITCH_CPU_WIDE &&
        (header->misc & PERF_RECORD_MISC_SWITCH_OUT) != 0) {
        return ((const struct switch_record *)header)->other.pid;
    }
    bool tells = header->type == PERF_RECORD_SWITCH_CPU_WIDE || header->type == PERF_RECORD_COMM;
    return tells ? record_task(header).pid : -1;
}

void neighbours_see(struct neighbours *neighbours, const struct raw_record *record, bool is_target)
{
    names_follow(neighbours, record->header);
    uint32_t cpu = 0;
    while (cpu < neighbours->cpu_count && neighbours->cpus[cpu] != record->cpu) {
        cpu++;
    }
    int32_t pid = is_target ? 0 : holder_of(record);
    if (cpu == neighbours->cpu_count || pid < 0) {
        return;
    }
    while (neighbours->holders.count <= cpu) {
        ARRAY_PUSH(neighbours->holders, NULL);
    }
    const struct neighbour *holder = pid > 0 ? neighbour_find(neighbours, pid) : NULL;
    if (holder != neighbours->holders.items[cpu]) {
        neighbours->holders.items[cpu] = holder;
        ARRAY_PUSH(neighbours->turns, (struct turn){record->time, cpu, holder});
    }
}

void neighbours_tell(const struct neighbours *neighbours, struct trace *trace, int64_t offset)
{
    ARRAY_EACH (turn, neighbours->turns) {
        trace_add_holder(trace, turn->time + offset, turn->cpu,
                         turn->holder != NULL ? turn->holder->name : NULL);
    }
}

void neighbours_free(struct neighbours *neighbours)
{
    ARRAY_EACH (neighbour, neighbours->all) {
        free(*neighbour);
    }
    ARRAY_FREE(neighbours->all);
    ARRAY_FREE(neighbours->holders);
    ARRAY_FREE(neighbours->turns);
    id_map_free(&neighbours->by_pid, NULL);
}
