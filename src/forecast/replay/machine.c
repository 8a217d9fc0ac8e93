// Each CPU has a queue, ordered by virtual run time, and a task that wakes joins at the queue's
// mean, as under EEVDF. It goes to an idle CPU if there is one, and else to any. A CPU that runs
// out of tasks takes one from the longest queue; busy CPUs even out only now and then.
#include "forecast/replay/machine.h"

#include "base/intern.h"
#include "base/random.h"
#include "forecast/replay/quota.h"

#define BASE_SLICE (700 * MICROSECOND)
#define BUSY_BALANCE (32 * MILLISECOND) // the smallest domain's interval, times busy_factor
#define NO_CPU (-1)

struct thread_state {
    int64_t work;
    int cpu;
    bool pausable;
};

struct cpu {
    uint32_t task;        // running, or NO_ID
    int64_t virtual_time; // of that task, when its slice began
    int64_t slice_run;    // how much of the slice it had at the last accounting point
    int64_t charged;      // when that was
    bool stopped;         // by the quota
    struct heap waiting;  // by virtual time
    int64_t waiting_sum;  // of their virtual times
    int64_t latest;       // and the highest
    int64_t due;          // the next event here
};

struct machine {
    struct quota quota;
    int64_t slice;
    bool prompt_slices;
    struct cpu *cpus;
    int cpu_count;
    int cpus_used; // only the first so many have ever had a task
    ARRAY(struct thread_state) threads;
    size_t waiting; // on all CPUs
    int64_t balanced;
    struct random random;
    ARRAY(uint32_t) woken; // until the machine settles
    bool paused;
    ARRAY(uint32_t) frozen;
    int vacated;  // the CPU that a task has just left, until the machine settles
    int next_cpu; // the one whose event comes first
};

int64_t machine_slice(int host_cpus)
{
    int64_t slice = BASE_SLICE;
    for (int cpus = MINIMUM(host_cpus, 8); cpus > 1; cpus /= 2) {
        slice += BASE_SLICE;
    }
    return slice;
}

struct machine *machine_new(const struct limit *limit)
{
    struct machine *machine = NEW(struct machine, 1);
    quota_init(&machine->quota, limit);
    machine->slice = machine_slice(limit->host_cpus);
    machine->prompt_slices = limit->prompt_slices;
    machine->cpu_count = limit->cpus;
    machine->cpus = NEW(struct cpu, limit->cpus);
    for (int index = 0; index < limit->cpus; index++) {
        machine->cpus[index] = (struct cpu){.task = NO_ID, .due = INT64_MAX};
    }
    machine->random.state = limit->seed;
    machine->vacated = NO_CPU;
    return machine;
}

void machine_free(struct machine *machine)
{
    quota_free(&machine->quota);
    for (int index = 0; index < machine->cpus_used; index++) {
        ARRAY_FREE(machine->cpus[index].waiting.entries);
    }
    free(machine->cpus);
    ARRAY_FREE(machine->threads);
    ARRAY_FREE(machine->frozen);
    ARRAY_FREE(machine->woken);
    free(machine);
}

static int64_t next_tick(int64_t time)
{
    return boundary_after(time - 1, 0, KERNEL_TICK);
}

// The next event is the work's end, the slice's end if others wait, or the first tick at which
// the kernel can notice that the balance has run out.
static void plan(struct machine *machine, int index, int64_t now)
{
    struct cpu *cpu = &machine->cpus[index];
    const struct quota_cpu *quota = &machine->quota.cpus[index];
    cpu->stopped = quota->throttled;
    if (cpu->task == NO_ID || cpu->stopped) {
        cpu->due = INT64_MAX;
        return;
    }
    cpu->due = cpu->charged + machine->threads.items[cpu->task].work;
    int64_t slice_end = MAXIMUM(cpu->charged - cpu->slice_run + machine->slice, now);
    if (cpu->waiting.entries.count > 0 && slice_end < cpu->due) {
        int64_t noticed = machine->prompt_slices ? slice_end : next_tick(slice_end);
        cpu->due = MINIMUM(cpu->due, noticed);
    }
    int64_t empty = MAXIMUM(cpu->charged + quota->balance, now);
    if (machine->quota.per_period > 0 && empty < cpu->due) {
        int64_t noticed = next_tick(empty);
        cpu->due = MINIMUM(cpu->due, noticed);
    }
}

static int64_t slice_used(const struct cpu *cpu, int64_t now)
{
    return cpu->slice_run + (cpu->stopped ? 0 : now - cpu->charged);
}

static void charge(struct machine *machine, int index, int64_t now)
{
    struct cpu *cpu = &machine->cpus[index];
    int64_t ran = cpu->stopped ? 0 : now - cpu->charged;
    cpu->charged = now;
    cpu->slice_run += ran;
    machine->threads.items[cpu->task].work -= ran;
    quota_charge(&machine->quota, now, index, ran);
}

static int64_t mean_virtual_time(const struct cpu *cpu, int64_t now)
{
    bool running = cpu->task != NO_ID;
    int64_t count = (int64_t)cpu->waiting.entries.count + running;
    int64_t sum = cpu->waiting_sum + (running ? cpu->virtual_time + slice_used(cpu, now) : 0);
    return count > 0 ? sum / count : 0;
}

static void enqueue(struct machine *machine, int index, uint32_t task, int64_t virtual_time)
{
    struct cpu *cpu = &machine->cpus[index];
    cpu->latest =
        cpu->waiting.entries.count > 0 ? MAXIMUM(cpu->latest, virtual_time) : virtual_time;
    heap_push(&cpu->waiting, virtual_time, task);
    cpu->waiting_sum += virtual_time;
    machine->threads.items[task].cpu = index;
    machine->waiting++;
}

static struct heap_entry dequeue(struct machine *machine, int index, size_t place)
{
    struct cpu *cpu = &machine->cpus[index];
    struct heap_entry entry = cpu->waiting.entries.items[place];
    heap_remove(&cpu->waiting, place);
    cpu->waiting_sum -= entry.key;
    machine->waiting--;
    return entry;
}

static void resume(struct machine *machine, int index, uint32_t task, int64_t now)
{
    machine->cpus[index].task = task;
    machine->cpus[index].charged = now;
    machine->threads.items[task].cpu = index;
    machine->cpus_used = MAXIMUM(machine->cpus_used, index + 1);
    quota_charge(&machine->quota, now, index, 0);
    plan(machine, index, now);
}

static void begin_slice(struct machine *machine, int index, struct heap_entry entry, int64_t now)
{
    machine->cpus[index].virtual_time = entry.key;
    machine->cpus[index].slice_run = 0;
    resume(machine, index, entry.id, now);
}

// A task that runs alone gets a new slice each time that the kernel finds the last one used up.
static void renew_slice(const struct machine *machine, struct cpu *cpu, int64_t now)
{
    int64_t used = slice_used(cpu, now);
    int64_t since_tick = now + KERNEL_TICK - next_tick(now + 1);
    int64_t kept = machine->prompt_slices                ? used % machine->slice
                   : used - since_tick >= machine->slice ? since_tick
                                                         : used;
    cpu->slice_run -= used - kept;
}

static int choose_cpu(struct machine *machine)
{
    for (int index = 0; index < machine->cpu_count; index++) {
        const struct cpu *cpu = &machine->cpus[index];
        if (cpu->task == NO_ID && cpu->waiting.entries.count == 0 &&
            !machine->quota.cpus[index].throttled) {
            return index;
        }
    }
    return (int)random_below(&machine->random, (size_t)machine->cpu_count);
}

// Since Linux 6.18, a throttle parks a queue's tasks one by one, and puts them back in reverse
// order, each ahead of those before it. So a task that wakes meanwhile ends up behind them all.
static int64_t last_virtual_time(const struct cpu *cpu)
{
    int64_t running = cpu->task != NO_ID ? cpu->virtual_time + cpu->slice_run : cpu->latest;
    return cpu->waiting.entries.count > 0 ? MAXIMUM(running, cpu->latest) : running;
}

// A wake-up is an accounting point, so it ends a slice that has run over.
static void wake(struct machine *machine, uint32_t task, int64_t now)
{
    int index = choose_cpu(machine);
    struct cpu *cpu = &machine->cpus[index];
    bool alone = cpu->waiting.entries.count == 0;
    if (cpu->task == NO_ID && alone) {
        begin_slice(machine, index, (struct heap_entry){.id = task}, now);
        return;
    }
    if (alone) {
        renew_slice(machine, cpu, now);
    }
    enqueue(machine, index, task,
            cpu->stopped ? last_virtual_time(cpu) : mean_virtual_time(cpu, now));
    plan(machine, index, now);
    if (cpu->task != NO_ID && !cpu->stopped && slice_used(cpu, now) >= machine->slice) {
        cpu->due = now;
    }
}

// Moves a task here from the longest queue that isn't throttled, if that has `lead` more.
static bool pull(struct machine *machine, int index, size_t lead, int64_t now)
{
    int longest = NO_CPU;
    size_t most = machine->cpus[index].waiting.entries.count + lead - 1;
    for (int other = 0; machine->waiting > most && other < machine->cpus_used; other++) {
        const struct cpu *cpu = &machine->cpus[other];
        if (cpu->waiting.entries.count > most && !cpu->stopped) {
            longest = other;
            most = cpu->waiting.entries.count;
        }
    }
    if (longest == NO_CPU) {
        return false;
    }
    int64_t shift = mean_virtual_time(&machine->cpus[index], now) -
                    mean_virtual_time(&machine->cpus[longest], now);
    struct heap_entry entry = dequeue(machine, longest, most - 1);
    enqueue(machine, index, entry.id, entry.key + shift);
    return true;
}

// The CPU has no task running: it takes the next, or goes idle.
static void refill(struct machine *machine, int index, int64_t now)
{
    struct cpu *cpu = &machine->cpus[index];
    if (cpu->waiting.entries.count > 0 ||
        (!machine->quota.cpus[index].throttled && pull(machine, index, 1, now))) {
        begin_slice(machine, index, dequeue(machine, index, 0), now);
    } else {
        quota_return(&machine->quota, now, index);
        plan(machine, index, now);
    }
}

static void close_vacancy(struct machine *machine, int64_t now)
{
    if (machine->vacated != NO_CPU && machine->cpus[machine->vacated].task == NO_ID) {
        refill(machine, machine->vacated, now);
    }
    machine->vacated = NO_CPU;
}

// Takes the running task off its CPU, which stays open for a task that continues.
static uint32_t vacate(struct machine *machine, int index, int64_t now)
{
    close_vacancy(machine, now);
    struct cpu *cpu = &machine->cpus[index];
    uint32_t task = cpu->task;
    cpu->task = NO_ID;
    cpu->due = INT64_MAX;
    machine->vacated = index;
    return task;
}

void machine_submit(struct machine *machine, int64_t now, uint32_t task, int64_t work,
                    bool continues, bool pausable)
{
    while (machine->threads.count <= task) {
        ARRAY_PUSH(machine->threads, (struct thread_state){0});
    }
    machine->threads.items[task] = (struct thread_state){work, NO_CPU, pausable};
    if (pausable && machine->paused) {
        ARRAY_PUSH(machine->frozen, task);
    } else if (continues && machine->vacated != NO_CPU &&
               machine->cpus[machine->vacated].task == NO_ID) {
        resume(machine, machine->vacated, task, now);
    } else {
        ARRAY_PUSH(machine->woken, task);
    }
}

int64_t machine_withdraw(struct machine *machine, int64_t now, uint32_t task)
{
    int index = machine->threads.items[task].cpu;
    struct cpu *cpu = &machine->cpus[index];
    if (cpu->task == task) {
        charge(machine, index, now);
        vacate(machine, index, now);
    }
    for (size_t place = 0; place < cpu->waiting.entries.count; place++) {
        if (cpu->waiting.entries.items[place].id == task) {
            dequeue(machine, index, place);
            break;
        }
    }
    return machine->threads.items[task].work;
}

// Takes every pausable task off the CPUs and out of the queues.
static void freeze(struct machine *machine, int64_t now)
{
    for (int index = 0; index < machine->cpus_used; index++) {
        struct cpu *cpu = &machine->cpus[index];
        struct heap waiting = cpu->waiting;
        machine->waiting -= waiting.entries.count;
        cpu->waiting = (struct heap){0};
        cpu->waiting_sum = 0;
        ARRAY_EACH (entry, waiting.entries) {
            if (machine->threads.items[entry->id].pausable) {
                ARRAY_PUSH(machine->frozen, entry->id);
            } else {
                enqueue(machine, index, entry->id, entry->key);
            }
        }
        ARRAY_FREE(waiting.entries);
    }
    for (int index = 0; index < machine->cpus_used; index++) {
        uint32_t task = machine->cpus[index].task;
        if (task != NO_ID && machine->threads.items[task].pausable) {
            machine_withdraw(machine, now, task);
            ARRAY_PUSH(machine->frozen, task);
        }
    }
}

void machine_pause(struct machine *machine, int64_t now, bool paused)
{
    machine->paused = paused;
    if (paused) {
        freeze(machine, now);
        return;
    }
    ARRAY_EACH (task, machine->frozen) {
        ARRAY_PUSH(machine->woken, *task);
    }
    machine->frozen.count = 0;
}

void machine_settle(struct machine *machine, int64_t now)
{
    close_vacancy(machine, now);
    ARRAY_EACH (task, machine->woken) {
        if (machine->paused && machine->threads.items[*task].pausable) {
            ARRAY_PUSH(machine->frozen, *task);
        } else {
            wake(machine, *task, now);
        }
    }
    machine->woken.count = 0;

    machine->next_cpu = 0;
    for (int index = 1; index < machine->cpus_used; index++) {
        if (machine->cpus[index].due < machine->cpus[machine->next_cpu].due) {
            machine->next_cpu = index;
        }
    }
}

int64_t machine_next(const struct machine *machine)
{
    return MINIMUM(machine->cpus[machine->next_cpu].due, quota_next(&machine->quota));
}

static void unthrottle(struct machine *machine, int64_t now)
{
    for (int index = 0; index < machine->cpus_used; index++) {
        struct cpu *cpu = &machine->cpus[index];
        if (cpu->stopped && !machine->quota.cpus[index].throttled) {
            cpu->charged = now;
            plan(machine, index, now);
        }
    }
    for (int index = 0; machine->waiting > 0 && index < machine->cpus_used; index++) {
        if (machine->cpus[index].task == NO_ID) {
            refill(machine, index, now);
        }
    }
}

// Whichever task has had least runs next.
static void end_slice(struct machine *machine, int index, int64_t now)
{
    struct cpu *cpu = &machine->cpus[index];
    cpu->virtual_time += cpu->slice_run;
    cpu->slice_run = 0;
    if (heap_least(&cpu->waiting) <= cpu->virtual_time) {
        struct heap_entry next = dequeue(machine, index, 0);
        enqueue(machine, index, cpu->task, cpu->virtual_time);
        begin_slice(machine, index, next, now);
    }
}

static void balance(struct machine *machine, int64_t now)
{
    machine->balanced = now;
    for (int index = 0; index < machine->cpus_used; index++) {
        struct cpu *cpu = &machine->cpus[index];
        while (cpu->task != NO_ID && !cpu->stopped && pull(machine, index, 2, now)) {
            plan(machine, index, now);
        }
    }
}

uint32_t machine_advance(struct machine *machine, int64_t now)
{
    int index = machine->next_cpu;
    struct cpu *cpu = &machine->cpus[index];
    if (cpu->due > now) {
        quota_advance(&machine->quota, now);
        unthrottle(machine, now);
        return NO_ID;
    }
    charge(machine, index, now);
    if (machine->threads.items[cpu->task].work <= 0) {
        return vacate(machine, index, now);
    }
    bool slice_over = cpu->waiting.entries.count > 0 && cpu->slice_run >= machine->slice;
    if (slice_over) {
        end_slice(machine, index, now);
    }
    plan(machine, index, now);
    if (slice_over && now - machine->balanced >= BUSY_BALANCE) {
        balance(machine, now);
    }
    return NO_ID;
}

int64_t machine_resumes(const struct machine *machine, int64_t now)
{
    return machine->quota.throttled.count > 0 ? machine->quota.boundary : now;
}

struct throttling machine_throttling(const struct machine *machine)
{
    return machine->quota.counters;
}
