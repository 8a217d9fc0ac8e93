// The layout of the kernel's records, given the fields that events.c asks for.
#pragma once

#include "record/kernel/ring.h"
#include "symbols/symbols.h"

#define SAMPLE_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)
#define SAMPLE_COPY_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define TRACKING_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define WAKE_FIELDS (PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)

// Bits of asm/perf_regs.h, for struct user_registers. Elsewhere stacks aren't copied.
#if defined(__x86_64__)
#define SAMPLE_REGISTERS (1ULL << 6 | 1ULL << 7 | 1ULL << 8) // bp, sp, ip
#elif defined(__aarch64__)
#define SAMPLE_REGISTERS (1ULL << 29 | 1ULL << 30 | 1ULL << 31 | 1ULL << 32) // x29, lr, sp, pc
#else
#define SAMPLE_REGISTERS 0ULL
#endif

// Both are 0 for the idle task and outside our PID namespace, and -1 for a thread that is dead but
// has not yet left the CPU.
struct task_ids {
    int32_t pid;
    int32_t tid;
};

struct switch_record { // PERF_RECORD_SWITCH_CPU_WIDE; PERF_RECORD_SWITCH lacks `other`
    struct perf_event_header header;
    struct task_ids other;
};

struct task_record { // PERF_RECORD_FORK and PERF_RECORD_EXIT
    struct perf_event_header header;
    int32_t pid;
    int32_t parent_pid;
    int32_t tid;
    int32_t parent_tid;
};

struct name_record { // PERF_RECORD_COMM
    struct perf_event_header header;
    struct task_ids ids;
    char name[];
};

struct map_record { // PERF_RECORD_MMAP2
    struct perf_event_header header;
    struct task_ids ids;
    uint64_t start;
    uint64_t length;
    uint64_t offset;
    uint32_t major;
    uint32_t minor;
    uint64_t inode;
    uint64_t inode_generation;
    uint32_t protection;
    uint32_t flags;
    char path[];
};

struct lost_record {
    struct perf_event_header header;
    uint64_t event;
    uint64_t count;
};

struct sample_record { // in RING_SAMPLES
    struct perf_event_header header;
    struct task_ids ids;
    int64_t time;
    uint64_t depth;
    uint64_t addresses[]; // then the registers and the stack, if they were asked for
};

struct wake_record { // a sample in RING_SCHEDULER
    struct perf_event_header header;
    int64_t time;
    uint32_t size;
    uint8_t fields[];
};

static inline size_t record_time_offset(const struct perf_event_header *header, enum ring_kind ring)
{
    if (header->type != PERF_RECORD_SAMPLE) {
        return header->size - sizeof(int64_t);
    }
    return ring == RING_SAMPLES ? offsetof(struct sample_record, time)
                                : offsetof(struct wake_record, time);
}

// The thread that was on the CPU, for any record but a sample or a loss.
static inline struct task_ids record_task(const struct perf_event_header *header)
{
    const uint8_t *time = (const uint8_t *)header + header->size - sizeof(int64_t);
    return ((const struct task_ids *)time)[-1];
}

// `sample` points into the record and at `registers`. False if the record is cut short.
bool record_read_sample(const struct sample_record *record, struct raw_sample *sample,
                        struct user_registers *registers);
