#include "symbols/binary/locate.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#include "host/file.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

static bool is_mapped_file(int descriptor, const struct stat *status, const struct mapping *mapping)
{
    if (status->st_dev == mapping->device) {
        return status->st_ino == mapping->inode;
    }
    // These two give stat() a device of their own. An overlay may also number its layers in the
    // inode's upper bits.
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 &&
           (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC) &&
           (uint32_t)status->st_ino == (uint32_t)mapping->inode;
}

int locate_mapped_file(int32_t pid, const struct mapping *mapping)
{
    // The first needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE. The last outlives the process.
    char *paths[] = {
        memory_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
                      mapping->start + mapping->length),
        memory_format("/proc/%d/root%s", pid, mapping->path),
        memory_format("/proc/%d/exe", pid),
        memory_format("%s", mapping->path),
    };
    int descriptor = -1;
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        if (descriptor < 0) {
            struct stat status;
            descriptor = file_open_regular(AT_FDCWD, paths[index], 0, &status);
            if (descriptor >= 0 && !is_mapped_file(descriptor, &status, mapping)) {
                file_close(&descriptor);
            }
        }
        free(paths[index]);
    }
    return descriptor;
}

int locate_vdso(void)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (header == NULL) {
        return -1;
    }
    ssize_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
    int descriptor = memfd_create("vdso", MFD_CLOEXEC);
    if (descriptor >= 0 && write(descriptor, header, size) != size) {
        file_close(&descriptor);
    }
    return descriptor;
}

struct debug_search {
    const uint8_t *build_id;
    ssize_t build_id_size; // 0 or less without one
    GElf_Word checksum;    // from .gnu_debuglink
    int found;
    bool is_system;
};

static uint32_t checksum_file(int descriptor)
{
    uint8_t chunk[32 * 1024];
    uLong checksum = 0;
    size_t size = 0;
    for (uint64_t offset = 0; (size = file_read_some(descriptor, offset, chunk, sizeof chunk)) > 0;
         offset += size) {
        checksum = crc32(checksum, chunk, size);
    }
    return checksum;
}

static bool is_debug_file(const struct debug_search *search, int descriptor)
{
    struct elf_file file;
    if (elf_file_open(&file, descriptor) != ELF_OPENED) {
        return false;
    }
    GElf_Shdr header;
    // The file that dwz makes may hold only strings.
    bool matches = elf_file_section(&file, ".symtab", &header) != NULL ||
                   elf_file_section(&file, ".debug_info", &header) != NULL ||
                   elf_file_section(&file, ".debug_str", &header) != NULL;
    if (matches && search->build_id_size > 0) {
        const void *build_id = NULL;
        matches = dwelf_elf_gnu_build_id(file.elf, &build_id) == search->build_id_size &&
                  memcmp(build_id, search->build_id, search->build_id_size) == 0;
    } else if (matches) {
        matches = checksum_file(descriptor) == search->checksum;
    }
    elf_file_close(&file);
    return matches;
}

// Frees `path`.
static void try_path(struct debug_search *search, char *path)
{
    if (search->found < 0) {
        struct stat status;
        search->found = file_open_regular(AT_FDCWD, path, 0, &status);
        if (search->found >= 0 && !is_debug_file(search, search->found)) {
            file_close(&search->found);
        }
        search->is_system = strstr(path, SYSTEM_DEBUG_DIRECTORY "/") != NULL;
    }
    free(path);
}

static void try_build_id(struct debug_search *search, const char *root, const char *directory)
{
    char hex[2 * 64 + 1];
    if (search->build_id_size < 2 || search->build_id_size > 64) {
        return;
    }
    for (ssize_t index = 0; index < search->build_id_size; index++) {
        snprintf(hex + 2 * index, 3, "%02x", search->build_id[index]);
    }
    try_path(search, memory_format("%s%s/.build-id/%.2s/%s.debug", root, directory, hex, hex + 2));
}

int locate_debug_file(const struct elf_file *binary, const char *path, int32_t pid,
                      const char *directory, bool *is_system)
{
    struct debug_search search = {.found = -1};
    const void *build_id = NULL;
    search.build_id_size = dwelf_elf_gnu_build_id(binary->elf, &build_id);
    search.build_id = build_id;
    const char *link = dwelf_elf_gnu_debuglink(binary->elf, &search.checksum);
    bool has_link = link != NULL && strchr(link, '/') == NULL;
    const char *name = file_base_name(path);

    if (directory != NULL) {
        try_build_id(&search, "", directory);
        if (has_link) {
            try_path(&search, memory_format("%s/%s", directory, link));
        }
        if (search.build_id_size > 0) {
            try_path(&search, memory_format("%s/%s.debug", directory, name));
            try_path(&search, memory_format("%s/%s", directory, name));
        }
    }

    char its_root[32];
    snprintf(its_root, sizeof its_root, "/proc/%d/root", pid);
    const char *roots[] = {"", its_root};
    int folder = (int)(name - path);
    for (size_t index = 0; index < COUNT_OF(roots); index++) {
        const char *root = roots[index];
        try_build_id(&search, root, SYSTEM_DEBUG_DIRECTORY);
        if (has_link) {
            try_path(&search, memory_format("%s%.*s%s", root, folder, path, link));
            try_path(&search, memory_format("%s%.*s.debug/%s", root, folder, path, link));
            try_path(&search,
                     memory_format("%s" SYSTEM_DEBUG_DIRECTORY "%.*s%s", root, folder, path, link));
        }
    }
    *is_system = search.is_system;
    return search.found;
}

int locate_shared_debug_file(const struct elf_file *file, const char *path, struct text build_id)
{
    char link[40];
    char own[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    if (path[0] != '/' && readlink(link, own, sizeof own - 1) < 0) {
        return -1;
    }
    struct debug_search search = {(const uint8_t *)build_id.start, (ssize_t)build_id.size,
                                  .found = -1};
    try_path(&search, memory_format("%.*s%s", (int)(file_base_name(own) - own), own, path));
    return search.found;
}
