#include "symbols/past/identity.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/cursor.h"
#include "base/units.h"
#include "host/file.h"
#include "symbols/binary/locate.h"

static bool is_build_id(const struct code_module *module, const void *bytes, size_t size)
{
    uint8_t padded[BUILD_ID_SIZE] = {0};
    memcpy(padded, bytes, MINIMUM(size, sizeof padded));
    return memcmp(padded, module->build_id, sizeof padded) == 0;
}

// Closes the descriptor.
static enum doubt check_build_id(int descriptor, const struct code_module *module)
{
    if (descriptor < 0) {
        return DOUBT_MISSING;
    }
    struct elf_file file;
    enum doubt doubt = DOUBT_UNREADABLE;
    if (elf_file_open(&file, descriptor) == ELF_OPENED) {
        const void *bytes = NULL;
        ssize_t size = dwelf_elf_gnu_build_id(file.elf, &bytes);
        doubt = size > 0 && is_build_id(module, bytes, size) ? DOUBT_NONE : DOUBT_CHANGED;
        elf_file_close(&file);
    }
    file_close(&descriptor);
    return doubt;
}

// A new file often gets the inode of the one that it replaces, and `cp` keeps even its generation.
static enum doubt check_inode(const struct code_origin *origin, const struct code_module *module,
                              struct stat *status)
{
    struct mapping mapping = {
        .device = module->device, .inode = module->inode, .path = module->path};
    int descriptor = locate_mapped_file(NO_PROCESS, &mapping);
    if (descriptor < 0 || fstat(descriptor, status) != 0) {
        file_close(&descriptor);
        if (stat(module->path, status) != 0) {
            return DOUBT_MISSING;
        }
        return module->inode == 0 ? DOUBT_UNPROVEN : DOUBT_CHANGED;
    }
    long generation = 0;
    bool is_reborn = module->generation != 0 &&
                     ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0 &&
                     (uint32_t)generation != (uint32_t)module->generation;
    file_close(&descriptor);
    struct timespec ended = {origin->ended / SECOND, origin->ended % SECOND};
    bool is_newer = status->st_mtim.tv_sec != ended.tv_sec
                        ? status->st_mtim.tv_sec > ended.tv_sec
                        : status->st_mtim.tv_nsec > ended.tv_nsec;
    return is_reborn || (origin->ended > 0 && is_newer) ? DOUBT_CHANGED : DOUBT_NONE;
}

// `perf record` keeps a copy of each binary that it sampled there, and `perf archive` brings them
// from other machines. NULL without a home.
static char *find_in_cache(const struct code_module *module, size_t id_size)
{
    const char *home = secure_getenv("HOME");
    char hex[2 * BUILD_ID_SIZE + 1] = "";
    for (size_t index = 0; index < id_size; index++) {
        snprintf(hex + 2 * index, 3, "%02x", module->build_id[index]);
    }
    return home != NULL ? memory_format("%s/.debug/.build-id/%.2s/%s/elf", home, hex, hex + 2)
                        : NULL;
}

enum doubt identity_find_file(const struct code_origin *origin, const struct code_module *module,
                              char **path, struct stat *status)
{
    *path = memory_format("%s", module->path);
    if (module->path[0] != '/') {
        return DOUBT_MISSING;
    }
    if (!module->has_build_id) {
        return check_inode(origin, module, status);
    }
    enum doubt doubt = check_build_id(file_open_regular(AT_FDCWD, *path, 0, status), module);
    const size_t id_sizes[] = {BUILD_ID_SIZE, 16, 8}; // SHA-1, MD5 and xxHash
    for (size_t index = 0; doubt != DOUBT_NONE && index < COUNT_OF(id_sizes); index++) {
        char *copy = find_in_cache(module, id_sizes[index]);
        if (copy != NULL &&
            check_build_id(file_open_regular(AT_FDCWD, copy, 0, status), module) == DOUBT_NONE) {
            free(*path);
            *path = copy;
            return DOUBT_NONE;
        }
        free(copy);
    }
    return doubt;
}

static bool is_this_host(const struct code_origin *origin)
{
    struct utsname names;
    return uname(&names) == 0 && strcmp(names.nodename, origin->host) == 0 &&
           strcmp(names.release, origin->release) == 0;
}

time_t identity_find_boot(const struct code_origin *origin)
{
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    time_t boot = time(NULL) - up.tv_sec - 1;
    return is_this_host(origin) && (origin->ended == 0 || origin->ended / SECOND >= boot) ? boot
                                                                                          : 0;
}

enum doubt identity_check_vdso(const struct code_origin *origin, const struct code_module *module)
{
    bool is_same = module->has_build_id ? check_build_id(locate_vdso(), module) == DOUBT_NONE
                                        : identity_find_boot(origin) != 0;
    return is_same && module->address == 0 ? DOUBT_NONE : DOUBT_OTHER_KERNEL;
}

enum doubt identity_check_kernel(const struct code_origin *origin, const struct code_module *module)
{
    char notes[4096];
    struct stat status;
    int descriptor = file_open_regular(AT_FDCWD, "/sys/kernel/notes", 0, &status);
    struct cursor cursor = {
        .rest = {notes, descriptor >= 0 ? file_read_some(descriptor, 0, notes, sizeof notes) : 0}};
    file_close(&descriptor);
    while (module->kind == CODE_KERNEL && module->has_build_id && cursor.rest.size > 0) {
        uint64_t name_size = cursor_read_little_endian(&cursor, 4);
        uint64_t size = cursor_read_little_endian(&cursor, 4);
        uint64_t type = cursor_read_little_endian(&cursor, 4);
        struct text name = cursor_read_bytes(&cursor, (name_size + 3) / 4 * 4);
        struct text bytes = cursor_read_bytes(&cursor, (size + 3) / 4 * 4);
        if (!cursor.failed && type == NT_GNU_BUILD_ID && text_starts_with(name, "GNU")) {
            return is_build_id(module, bytes.start, size) ? DOUBT_NONE : DOUBT_OTHER_KERNEL;
        }
    }
    return identity_find_boot(origin) != 0 ? DOUBT_NONE : DOUBT_OTHER_KERNEL;
}

enum doubt identity_place_kernel(const struct kernel_table *table, const struct code_module *module,
                                 uint64_t *shift)
{
    *shift = 0;
    if (module->kind == CODE_KERNEL_MODULE) {
        return table->entries.count > 0 ? DOUBT_NONE : DOUBT_HIDDEN_KERNEL;
    }
    ARRAY_EACH (entry, table->entries) {
        if (module->address != 0 && strcmp(table->names.items + entry->name, module->anchor) == 0) {
            *shift = entry->start - module->address;
            return DOUBT_NONE;
        }
    }
    return DOUBT_HIDDEN_KERNEL;
}

// A line is like "ext4 983040 1 - Live 0xffffffffc0a00000".
bool identity_has_kernel_module(const struct code_module *module, const char *name)
{
    FILE *file = fopen("/proc/modules", "re");
    if (file == NULL) {
        return false;
    }
    char *start = memory_format("%.*s ", (int)strcspn(name + 1, "]"), name + 1);
    char *address = memory_format(" 0x%016" PRIx64, module->address);
    char line[4096];
    bool found = false;
    while (!found && fgets(line, sizeof line, file) != NULL) {
        found = text_starts_with(text_of(line), start) && strstr(line, address) != NULL;
    }
    free(address);
    free(start);
    fclose(file);
    return found;
}
