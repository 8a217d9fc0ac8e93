#include "record/kernel/events.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

#define KIB ((size_t)1024)
#define ALL_RINGS_OF_A_KIND (8192 * KIB)
#define LARGEST_RING (4096 * KIB)
#define SMALLEST_RING (128 * KIB) // two of the largest records
#define TYPICAL_SAMPLE (KIB / 2)  // without the copy of the stack

static struct perf_event_attr attributes_common(void)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = TRACKING_FIELDS,
        .sample_id_all = 1,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static struct perf_event_attr attributes_for(const struct event_plan *plan,
                                             enum event_purpose purpose)
{
    struct perf_event_attr attributes = attributes_common();
    if (purpose == PURPOSE_TRACKING) {
        attributes.task = 1;
        attributes.comm = 1;
        attributes.comm_exec = 1;
        attributes.mmap = 1;
        attributes.mmap2 = 1;
        attributes.context_switch = plan->switches;
    } else if (purpose == PURPOSE_SWITCHING) {
        attributes.context_switch = 1;
    } else if (purpose == PURPOSE_SAMPLING) {
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.sample_period = (uint64_t)plan->period;
        attributes.sample_type = SAMPLE_FIELDS;
        attributes.exclude_kernel = !plan->kernel;
        attributes.exclude_callchain_kernel = !plan->kernel; // newer kernels check this too
        attributes.exclude_idle = 1;
        if (plan->stack_bytes > 0) {
            attributes.sample_type |= SAMPLE_COPY_FIELDS;
            attributes.sample_regs_user = SAMPLE_REGISTERS;
            attributes.sample_stack_user = plan->stack_bytes;
        }
    } else {
        attributes.type = PERF_TYPE_TRACEPOINT;
        attributes.config = plan->wake_layout.id;
        attributes.sample_period = 1;
        attributes.sample_type = WAKE_FIELDS;
        attributes.exclude_kernel = 0;
    }
    return attributes;
}

static int event_open(struct perf_event_attr attributes, struct event_scope scope, int cpu)
{
    attributes.inherit = scope.kind == SCOPE_THREAD || scope.kind == SCOPE_LAUNCH;
    attributes.enable_on_exec = scope.kind == SCOPE_LAUNCH;
    unsigned long flags = PERF_FLAG_FD_CLOEXEC;
    if (scope.kind == SCOPE_CGROUP) {
        flags |= PERF_FLAG_PID_CGROUP;
    }
    int whom = scope.kind == SCOPE_CPU ? -1 : scope.id;
    return (int)syscall(SYS_perf_event_open, &attributes, whom, cpu, -1, flags);
}

int event_try(const struct event_plan *plan, enum event_purpose purpose, struct event_scope scope)
{
    int descriptor = event_open(attributes_for(plan, purpose), scope, MAXIMUM(sched_getcpu(), 0));
    if (descriptor < 0) {
        return errno;
    }
    close(descriptor);
    return 0;
}

// A ring of samples holds half a second of them. No kind of ring takes more than its share in all.
static size_t ring_size_plan(const struct event_plan *plan, enum ring_kind kind, size_t cpus)
{
    size_t wanted = plan->switches ? LARGEST_RING : LARGEST_RING / 8;
    if (kind == RING_SAMPLES) {
        wanted = (plan->stack_bytes + TYPICAL_SAMPLE) * (size_t)(SECOND / 2 / plan->period);
    }
    size_t size = kind == RING_SAMPLES && plan->stack_bytes > 0 ? 2 * SMALLEST_RING : SMALLEST_RING;
    while (size < MINIMUM(wanted, LARGEST_RING) && 2 * size * cpus <= ALL_RINGS_OF_A_KIND) {
        size *= 2;
    }
    return size;
}

// The ring's owner is an idle event on our own thread, so it outlives any thread of the target.
static bool ring_open(struct ring *ring, size_t size)
{
    struct perf_event_attr attributes = attributes_common();
    attributes.watermark = 1;
    attributes.wakeup_watermark = (uint32_t)(ring->kind == RING_SAMPLES ? size / 2 : size / 4);
    ring->descriptor =
        (int)syscall(SYS_perf_event_open, &attributes, 0, ring->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return ring->descriptor >= 0 && ring_map(ring, size);
}

static void rings_close(struct event_set *set)
{
    ARRAY_EACH (ring, set->rings) {
        ring_unmap(ring);
        if (ring->descriptor >= 0) {
            close(ring->descriptor);
        }
    }
    set->rings.count = 0;
}

// Returns 0 or an errno value.
static int rings_open(struct event_set *set, const id_list *cpus, const size_t *sizes)
{
    ARRAY_EACH (cpu, *cpus) {
        for (int kind = 0; kind < RING_KIND_COUNT; kind++) {
            ARRAY_PUSH(set->rings, (struct ring){.cpu = *cpu, .kind = kind});
            if (!ring_open(&ARRAY_LAST(set->rings), sizes[kind])) {
                int reason = errno;
                rings_close(set);
                return reason;
            }
        }
    }
    return 0;
}

static bool rings_fit(struct event_set *set, const struct event_plan *plan, const id_list *cpus,
                      struct error *error)
{
    size_t sizes[RING_KIND_COUNT];
    for (int kind = 0; kind < RING_KIND_COUNT; kind++) {
        sizes[kind] = ring_size_plan(plan, kind, cpus->count);
    }
    int reason = 0;
    while ((reason = rings_open(set, cpus, sizes)) != 0) {
        size_t *larger =
            &sizes[sizes[RING_SAMPLES] > sizes[RING_SCHEDULER] ? RING_SAMPLES : RING_SCHEDULER];
        if ((reason != EPERM && reason != ENOMEM) || *larger <= SMALLEST_RING) {
            return error_set(error,
                             "Raise 'ulimit -l' or kernel.perf_event_mlock_kb, or end this user's "
                             "other recordings.",
                             "can't make the kernel's buffers: %s", strerror(reason));
        }
        *larger /= 2;
        set->shrunk = true;
    }
    return true;
}

// Following threads takes a few files for each thread on each CPU. A command was forked before
// this, and keeps the limit that it was given.
static void file_limit_raise(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool events_make_rings(struct event_set *set, const struct event_plan *plan, struct error *error)
{
    file_limit_raise();
    id_list cpus = {0};
    bool ready = process_list_online_cpus(HOST_ROOT, &cpus)
                     ? rings_fit(set, plan, &cpus, error)
                     : error_set(error, "Mount sysfs at /sys.", "can't list this machine's CPUs");
    ARRAY_FREE(cpus);
    return ready;
}

static int event_start(struct event_set *set, struct perf_event_attr attributes,
                       struct event_scope scope, const struct ring *ring)
{
    int descriptor = event_open(attributes, scope, ring->cpu);
    if (descriptor < 0) {
        return errno;
    }
    ARRAY_PUSH(set->descriptors, descriptor);
    bool started = ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) == 0 &&
                   (scope.kind == SCOPE_LAUNCH || ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0) == 0);
    return started ? 0 : errno;
}

int events_attach(struct event_set *set, const struct event_plan *plan, struct event_scope scope)
{
    // A cgroup's threads are mostly woken while none of them is on the CPU.
    struct event_scope wake_scope = scope;
    if (scope.kind == SCOPE_CGROUP) {
        wake_scope.kind = SCOPE_CPU;
    }
    ARRAY_EACH (ring, set->rings) {
        enum event_purpose purpose =
            ring->kind == RING_SAMPLES ? PURPOSE_SAMPLING : PURPOSE_TRACKING;
        int reason = event_start(set, attributes_for(plan, purpose), scope, ring);
        if (reason == 0 && purpose == PURPOSE_TRACKING && plan->wakes) {
            reason = event_start(set, attributes_for(plan, PURPOSE_WAKING), wake_scope, ring);
        }
        if (reason != 0) {
            return reason;
        }
    }
    return 0;
}

int events_open_window(struct event_set *set, const struct event_plan *plan)
{
    struct event_scope scope = {SCOPE_CPU, -1};
    size_t before = set->descriptors.count;
    int reason = 0;
    ARRAY_EACH (ring, set->rings) {
        if (reason == 0 && ring->kind == RING_SCHEDULER) {
            reason = event_start(set, attributes_for(plan, PURPOSE_SWITCHING), scope, ring);
        }
        if (reason == 0 && ring->kind == RING_SCHEDULER && plan->wakes) {
            reason = event_start(set, attributes_for(plan, PURPOSE_WAKING), scope, ring);
        }
    }
    set->in_window = set->descriptors.count - before;
    if (reason != 0) {
        events_close_window(set);
    }
    return reason;
}

void events_close_window(struct event_set *set)
{
    for (; set->in_window > 0; set->in_window--) {
        close(set->descriptors.items[--set->descriptors.count]);
    }
}

bool events_wait(const struct event_set *set, int other, int64_t patience)
{
    struct pollfd *watched = NEW(struct pollfd, set->rings.count + 1);
    for (size_t index = 0; index < set->rings.count; index++) {
        watched[index] = (struct pollfd){set->rings.items[index].descriptor, POLLIN, 0};
    }
    watched[set->rings.count] = (struct pollfd){other, POLLIN, 0};
    struct timespec timeout = {patience / SECOND, patience % SECOND};
    ppoll(watched, set->rings.count + 1, &timeout, NULL);
    bool readable = watched[set->rings.count].revents != 0;
    free(watched);
    return readable;
}

void events_stop(const struct event_set *set)
{
    ARRAY_EACH (descriptor, set->descriptors) {
        ioctl(*descriptor, PERF_EVENT_IOC_DISABLE, 0);
    }
}

void events_free(struct event_set *set)
{
    ARRAY_EACH (descriptor, set->descriptors) {
        close(*descriptor);
    }
    ARRAY_FREE(set->descriptors);
    rings_close(set);
    ARRAY_FREE(set->rings);
}
