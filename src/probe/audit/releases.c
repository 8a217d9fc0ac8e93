#include "probe/audit/releases.h"

#include <fcntl.h>

#include "base/cursor.h"
#include "host/file.h"
#include "symbols/binary/elf_file.h"

#define GO_HEADER_SIZE 32
#define GO_INFO_LIMIT (1 << 20)
#define GO_STRINGS_ARE_INLINE 2 // a flag, from Go 1.18
#define SCAN_SIZE 65536
#define SCAN_OVERLAP 64
#define SCAN_LIMIT (256 << 20)

// Only its numbers, so that nothing else of a binary is ever shown.
static void set_version(struct release *release, struct text text)
{
    size_t size = 0;
    while (size < text.size && size + 1 < sizeof release->version &&
           (character_is_digit(text.start[size]) ||
            (size > 0 && (text.start[size] == '.' || text.start[size] == '_')))) {
        size++;
    }
    snprintf(release->version, sizeof release->version, "%.*s", (int)size, text.start);
}

static struct text take_go_string(struct cursor *cursor)
{
    struct text string = cursor_read_bytes(cursor, cursor_read_varint(cursor));
    return cursor->failed ? text_of("") : string;
}

// Before 1.18 the header points to a string's address and length.
static struct text read_old_go_version(const struct elf_file *file, const char *header,
                                       char *buffer, size_t room)
{
    uint64_t address = 0;
    uint64_t string[2] = {0};
    memcpy(&address, header + 16, sizeof address);
    elf_file_read(file, address, string, sizeof string);
    return (struct text){buffer, elf_file_read(file, string[0], buffer, MINIMUM(string[1], room))};
}

// The layout is that of Go's debug/buildinfo. Stripping leaves this section in.
static void read_go(const struct elf_file *file, struct release *release)
{
    GElf_Shdr header;
    if (elf_file_section(file, ".go.buildinfo", &header) == NULL) {
        return;
    }
    size_t size = MINIMUM(header.sh_size, GO_INFO_LIMIT);
    char *bytes = NEW(char, size);
    struct text info = {bytes, file_read_some(file->descriptor, header.sh_offset, bytes, size)};
    release->is_go = info.size >= GO_HEADER_SIZE && text_starts_with(info, "\xff Go buildinf:");
    if (release->is_go) {
        char old[sizeof release->version];
        struct cursor cursor = {.rest = text_after(info, GO_HEADER_SIZE)};
        struct text version = bytes[15] & GO_STRINGS_ARE_INLINE
                                  ? take_go_string(&cursor)
                                  : read_old_go_version(file, bytes, old, sizeof old);
        text_take_through(&version, "go");
        set_version(release, version);
        struct text modules = take_go_string(&cursor);
        release->sizes_itself = text_contains(modules, "\ndep\tgo.uber.org/automaxprocs\t");
        if (text_take_through(&modules, "\nbuild\tDefaultGODEBUG=")) {
            modules.size = text_find(modules, "\n");
            release->ignores_quota = text_contains(modules, "containermaxprocs=0");
        }
    }
    free(bytes);
}

// Finds the first `marker` that a number follows.
static void scan_section(const struct elf_file *file, const char *section, const char *marker,
                         struct release *release)
{
    GElf_Shdr header;
    if (elf_file_section(file, section, &header) == NULL) {
        return;
    }
    char *bytes = NEW(char, SCAN_SIZE + SCAN_OVERLAP);
    uint64_t size = MINIMUM(header.sh_size, SCAN_LIMIT);
    for (uint64_t done = 0; done < size && release->version[0] == '\0'; done += SCAN_SIZE) {
        struct text rest = {bytes, file_read_some(file->descriptor, header.sh_offset + done, bytes,
                                                  SCAN_SIZE + SCAN_OVERLAP)};
        while (release->version[0] == '\0' && text_take_through(&rest, marker) &&
               rest.start - strlen(marker) < bytes + SCAN_SIZE) {
            set_version(release, rest);
        }
    }
    free(bytes);
}

// .NET's stamp is a file version: 10.0.1226.42308 is patch 12, built in 2026. Before .NET 5 it
// began with 4.
static void read_dotnet(const struct elf_file *file, struct release *release)
{
    scan_section(file, ".data", "@(#)Version ", release);
    scan_section(file, ".rodata", "@(#)Version ", release);
    struct runtime_version version = {0};
    runtime_version_parse(release->version, &version);
    release->version[0] = '\0';
    if (version.major >= 5) {
        snprintf(release->version, sizeof release->version, "%hu.%hu.%hu",
                 (unsigned short)version.major, (unsigned short)version.minor,
                 (unsigned short)(version.patch / 100));
    }
}

static struct release read_release(int descriptor, enum runtime_kind kind)
{
    struct release release = {0};
    struct elf_file file;
    if (elf_file_open(&file, descriptor) != ELF_OPENED) {
        return release;
    }
    if (kind == RUNTIME_GO) {
        read_go(&file, &release);
    } else if (kind == RUNTIME_DOTNET) {
        read_dotnet(&file, &release);
    } else {
        scan_section(&file, ".rodata", kind == RUNTIME_JVM ? " JRE (" : "node.js/v", &release);
    }
    elf_file_close(&file);
    return release;
}

// Takes over the descriptor.
static struct release recall(struct releases *releases, int descriptor, enum runtime_kind kind)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return (struct release){0};
    }
    const uint64_t key[] = {status.st_dev, status.st_ino, status.st_size, kind};
    uint32_t id = intern_add(&releases->files, key, sizeof key);
    if (id == releases->known.count) {
        ARRAY_PUSH(releases->known, read_release(descriptor, kind));
    }
    file_close(&descriptor);
    return releases->known.items[id];
}

bool releases_read_go(struct releases *releases, const struct subject *subject,
                      struct release *release)
{
    int descriptor = openat(subject->folder, "exe", O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        *release = recall(releases, descriptor, RUNTIME_GO);
    }
    return descriptor >= 0;
}

struct release releases_read_version(struct releases *releases, const struct subject *subject,
                                     enum runtime_kind kind, const char *path)
{
    int descriptor = path != NULL ? subject_open(subject, path)
                                  : openat(subject->folder, "exe", O_RDONLY | O_CLOEXEC);
    return recall(releases, descriptor, kind);
}

void releases_free(struct releases *releases)
{
    intern_free(&releases->files);
    ARRAY_FREE(releases->known);
}
