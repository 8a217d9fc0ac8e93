#include "record/kernel/records.h"

#include "base/cursor.h"

static uint64_t word_read(struct cursor *cursor)
{
    struct text bytes = cursor_read_bytes(cursor, sizeof(uint64_t));
    return bytes.size > 0 ? *(const uint64_t *)bytes.start : 0;
}

// A marker comes before the kernel's addresses, and another before the user's.
static void chain_split(const struct sample_record *record, struct raw_sample *sample)
{
    size_t *depth = NULL;
    for (const uint64_t *at = record->addresses; at < record->addresses + record->depth; at++) {
        if (*at == (uint64_t)PERF_CONTEXT_KERNEL) {
            sample->kernel = at + 1;
            depth = &sample->kernel_depth;
        } else if (*at == (uint64_t)PERF_CONTEXT_USER) {
            sample->user = at + 1;
            depth = &sample->user_depth;
        } else if (*at >= (uint64_t)PERF_CONTEXT_MAX) {
            depth = NULL;
        } else if (depth != NULL) {
            (*depth)++;
        }
    }
}

static void registers_read(struct cursor *cursor, struct user_registers *registers)
{
    *registers = (struct user_registers){.frame = word_read(cursor)};
#if defined(__aarch64__)
    registers->link = word_read(cursor);
#endif
    registers->stack = word_read(cursor);
    registers->instruction = word_read(cursor);
}

bool record_read_sample(const struct sample_record *record, struct raw_sample *sample,
                        struct user_registers *registers)
{
    *sample = (struct raw_sample){.pid = record->ids.pid};
    struct cursor cursor = {{(const char *)record, record->header.size}, false};
    cursor_read_bytes(&cursor, sizeof *record);
    if (cursor.failed || record->depth > cursor.rest.size / sizeof(uint64_t)) {
        return false;
    }
    chain_split(record, sample);
    cursor_read_bytes(&cursor, record->depth * sizeof(uint64_t));
    if (cursor.rest.size == 0) {
        return true;
    }

    uint64_t kind = word_read(&cursor);
    if (kind != PERF_SAMPLE_REGS_ABI_NONE) {
        registers_read(&cursor, registers);
    }
    // The kernel sets aside the whole size that was asked for, and then says how much it filled.
    struct text room = cursor_read_bytes(&cursor, word_read(&cursor));
    uint64_t filled = room.size > 0 ? word_read(&cursor) : 0;
    if (kind == PERF_SAMPLE_REGS_ABI_64) {
        sample->registers = registers;
        sample->stack = (const uint8_t *)room.start;
        sample->stack_size = MINIMUM(filled, room.size);
    }
    return !cursor.failed;
}
