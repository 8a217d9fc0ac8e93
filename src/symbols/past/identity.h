// Whether the code that a past recording names is what this machine has now. A name from any other
// build would be a confident wrong answer, so what can't be shown to be the same is left alone.
#pragma once

#include <sys/stat.h>

#include "profile/address_namer.h"
#include "symbols/kernel.h"

// For calls that would look in /proc. A recorded process id may be another process's by now.
#define NO_PROCESS (-1)

// Why a module's frames have no names.
enum doubt {
    DOUBT_NONE,
    DOUBT_MISSING,
    DOUBT_CHANGED,
    DOUBT_UNPROVEN,
    DOUBT_OTHER_KERNEL,
    DOUBT_HIDDEN_KERNEL,
    DOUBT_STRIPPED,
    DOUBT_UNREADABLE,
    DOUBT_NO_MAP,
    DOUBT_UNTRUSTED_MAP,
    DOUBT_COUNT,
};

// Sets `path` to a file with the module's very code: its own, or the copy in perf's cache of
// builds. Release it with free().
enum doubt identity_find_file(const struct code_origin *origin, const struct code_module *module,
                              char **path, struct stat *status);

enum doubt identity_check_vdso(const struct code_origin *origin, const struct code_module *module);
enum doubt identity_check_kernel(const struct code_origin *origin,
                                 const struct code_module *module);

// The same kernel lies elsewhere after each boot. Gives what to add to a recorded address.
enum doubt identity_place_kernel(const struct kernel_table *table, const struct code_module *module,
                                 uint64_t *shift);

// Whether a kernel module of this name, like "[ext4]", is loaded where the recording's was.
bool identity_has_kernel_module(const struct code_module *module, const char *name);

// When this machine started, in seconds since the epoch, if the recording was made here since then.
// Else 0.
time_t identity_find_boot(const struct code_origin *origin);
