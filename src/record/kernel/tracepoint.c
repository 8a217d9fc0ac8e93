#include "record/kernel/tracepoint.h"

#include <errno.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/pseudo_file.h"

// TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ in the kernel's include/linux/trace_events.h.
#define INTERRUPT_FLAGS (0x08 | 0x10)
#define FORMAT_FILE "events/sched/sched_waking/format"

// Reads a line such as "field:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;".
static bool field_find(const char *format, const char *name, uint64_t size, size_t *offset)
{
    struct text rest = text_of(format);
    uint64_t found_offset = 0;
    uint64_t found_size = 0;
    bool found = text_take_through(&rest, name) && text_take_through(&rest, "offset:") &&
                 text_take_number(&rest, UINT16_MAX, &found_offset) &&
                 text_take_through(&rest, "size:") &&
                 text_take_number(&rest, UINT16_MAX, &found_size);
    *offset = found_offset;
    return found && found_size == size;
}

bool wake_layout_parse(const char *format, struct wake_layout *layout)
{
    layout->id = (uint64_t)pseudo_file_field_number(format, "ID:", 0);
    return layout->id != 0 && field_find(format, " common_flags;", 1, &layout->flags) &&
           field_find(format, " common_pid;", sizeof(int32_t), &layout->waker) &&
           field_find(format, " pid;", sizeof(int32_t), &layout->woken);
}

// Reads through a mount of tracefs that is attached nowhere, and ends when it is closed.
// That takes CAP_SYS_ADMIN and Linux 5.2.
static bool layout_find_unmounted(struct wake_layout *layout)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0) {
        return false;
    }
    int root = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
                   ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)
                   : -1;
    close(context);
    if (root < 0) {
        return false;
    }
    char *format = pseudo_file_read("/proc/self/fd/%d/" FORMAT_FILE, root);
    bool parsed = format != NULL && wake_layout_parse(format, layout);
    free(format);
    close(root);
    return parsed;
}

bool wake_layout_find(struct wake_layout *layout)
{
    static const char *const mounts[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    int reason = ENOENT;
    for (size_t index = 0; index < COUNT_OF(mounts); index++) {
        char *format = pseudo_file_read("%s/" FORMAT_FILE, mounts[index]);
        // Only root may look into debugfs, so a refusal there says nothing about tracefs.
        if (format == NULL && errno == EACCES && index == 0) {
            reason = EACCES;
        }
        bool parsed = format != NULL && wake_layout_parse(format, layout);
        free(format);
        if (parsed) {
            return true;
        }
    }
    if (reason == ENOENT && layout_find_unmounted(layout)) {
        return true;
    }
    errno = reason;
    return false;
}

bool wake_read(const struct wake_layout *layout, const struct wake_record *record,
               struct wake *wake)
{
    size_t last = MAXIMUM(layout->flags, MAXIMUM(layout->waker, layout->woken));
    if (record->size < last + sizeof(int32_t)) {
        return false;
    }
    memcpy(&wake->woken, record->fields + layout->woken, sizeof wake->woken);
    memcpy(&wake->waker, record->fields + layout->waker, sizeof wake->waker);
    wake->by_interrupt = (record->fields[layout->flags] & INTERRUPT_FLAGS) != 0;
    return true;
}
