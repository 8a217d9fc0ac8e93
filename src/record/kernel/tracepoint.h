// The tracepoint sched:sched_waking, whose number and layout differ from kernel to kernel.
#pragma once

#include "record/kernel/records.h"

struct wake_layout {
    uint64_t id;
    size_t flags; // offsets of the fields
    size_t waker;
    size_t woken;
};

struct wake {
    int32_t woken; // thread ids, as the first PID namespace numbers them
    int32_t waker; // whoever was on the CPU
    bool by_interrupt;
};

// Reads it from tracefs. On failure errno is EACCES, or ENOENT when tracefs doesn't have it.
bool wake_layout_find(struct wake_layout *layout);

// `format` is the text of the tracepoint's file of that name.
bool wake_layout_parse(const char *format, struct wake_layout *layout);

// False if the record is too short.
bool wake_read(const struct wake_layout *layout, const struct wake_record *record,
               struct wake *wake);
