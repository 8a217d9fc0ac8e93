// What a process that nobody trusts can put before a recorder, an agent or an audit that is root.
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "agent/discovery/discovery.h"
#include "base/input.h"
#include "base/random.h"
#include "base/unicode.h"
#include "host/file.h"
#include "pieces.h"
#include "probe/audit/launch.h"
#include "probe/audit/releases.h"
#include "promises.h"
#include "symbols/binary/elf_file.h"
#include "symbols/jit/jit_map.h"
#include "symbols/symbols.h"
#include "targets.h"

#define PID 7
#define NO_PID INT32_MAX // above any real one
#define MAPPED_AT UINT64_C(0x7000000000)
#define SAMPLES 4
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

enum file {
    FILE_MAP,
    FILE_PROGRAM = 10,
};

// A host with one process. An input of `process` is all but the last, parted by form feeds.
static const char *const paths[] = {
    [FILE_MAP] = "proc/7/perf-7.map",
    "proc/7/cgroup",
    "proc/7/environ",
    "proc/7/cmdline",
    "proc/7/maps",
    "proc/7/status",
    "proc/7/stat",
    "cgroup/shop/cpu.max",
    "cgroup/shop/cpu.stat",
    ("var/lib/docker/containers/" ID "/config.v2.json"),
    [FILE_PROGRAM] = "proc/7/exe",
};

static char *root;
static int folder; // of the process
static int files[COUNT_OF(paths)];

// On a few damaged files, libelf leaks the table of section names.
const char *__lsan_default_suppressions(void)
{
    return "leak:libelf";
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static void remove_host(void)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(root);
}

// Emptying it first would make ext4 flush it.
static void fill(int file, struct text content)
{
    REQUIRE(pwrite(file, content.start, content.size, 0) == (ssize_t)content.size &&
            ftruncate(file, (off_t)content.size) == 0);
}

static int add_file(const char *name, const char *content)
{
    char *path = memory_format("%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    fill(file, text_of(content));
    free(path);
    return file;
}

static void make_host(void)
{
    if (root != NULL) {
        return;
    }
    root = memory_format("%s/corecast-fuzz-XXXXXX", input_temporary_folder());
    REQUIRE(mkdtemp(root) != NULL);
    atexit(remove_host);
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        files[index] = add_file(paths[index], "");
    }
    close(add_file("proc/self/mountinfo", "1 0 0:1 / /cgroup rw - cgroup2 cgroup2 rw\n"));
    close(add_file("cgroup/shop/cgroup.procs", "7\n"));
    char *path = memory_format("%s/proc/%d", root, PID);
    folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
}

// The first half comes before the rest, as when a runtime is still writing.
static void read_map(struct text content)
{
    struct jit_source source = {.directory = folder, .pid = PID, .user = geteuid()};
    struct jit_map map;
    jit_map_init(&map);
    fill(files[FILE_MAP], text_first(content, content.size / 2));
    jit_map_update(&map, &source);
    fill(files[FILE_MAP], content);
    jit_map_update(&map, &source);
    uint64_t end = 0;
    place_list places = {0};
    ARRAY_EACH (entry, map.entries) {
        REQUIRE(entry->start >= end && entry->size > 0);
        end = entry->start + entry->size;
        REQUIRE(jit_map_find(&map, end - 1) == entry);
        jit_map_name(&map, entry, &places);
    }
    places_free(&places);
    jit_map_free(&map);
}

// A server would refuse the pieces of a service without these.
static void discover(void)
{
    struct discovery discovery = {.root = root, .files_root = root, .top = "/", .host = "node"};
    found_list list = discovery_list(&discovery);
    ARRAY_EACH (found, list) {
        const label_set *labels = &found->description.labels;
        REQUIRE(labels_get(labels, LABEL_SERVICE)[0] != '\0');
        REQUIRE(labels_get(labels, LABEL_INSTANCE)[0] != '\0');
        struct cgroup_reading reading;
        cgroup_read(&found->description.cgroup, &reading);
        REQUIRE(reading.quota == 0 || (reading.quota > 0 && reading.period > 0));
    }
    found_list_free(&list);
    int64_t own = 0;
    int64_t children = 0;
    process_read_cpu_time(root, PID, &own, &children);
    REQUIRE(own >= 0 && children >= 0);
}

static void read_settings(void)
{
    struct subject subject = {.pid = PID, .folder = folder};
    for (enum runtime_kind kind = RUNTIME_DOTNET; kind < RUNTIME_KIND_COUNT; kind++) {
        struct live_process process = {.given.kind = kind};
        REQUIRE(launch_read(&subject, &process));
        live_process_free(&process);
    }
    file_content_free(subject.content);
}

void fuzz_process(struct text input)
{
    make_host();
    read_map(piece_take(&input, "\f"));
    for (size_t index = FILE_MAP + 1; index < FILE_PROGRAM; index++) {
        fill(files[index], piece_take(&input, "\f"));
    }
    discover();
    read_settings();
}

static void read_releases(void)
{
    static const enum runtime_kind kinds[] = {RUNTIME_GO, RUNTIME_DOTNET, RUNTIME_JVM};
    struct subject subject = {.pid = PID, .folder = folder};
    struct releases releases = {0};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        struct release release = releases_read_version(&releases, &subject, kinds[index], NULL);
        REQUIRE(release.version[strspn(release.version, "0123456789._")] == '\0');
    }
    releases_free(&releases);
}

// The whole file, if it has no such section.
static GElf_Shdr find_code(const char *name, size_t size)
{
    struct elf_file file;
    GElf_Shdr code;
    if (elf_file_open(&file, files[FILE_PROGRAM]) != ELF_OPENED ||
        elf_file_section(&file, name, &code) == NULL) {
        code = (GElf_Shdr){.sh_size = size};
    }
    elf_file_close(&file);
    return code;
}

// The stack is made of addresses in the code, and of its own.
static void resolve_sample(struct symbols *symbols, GElf_Shdr code, struct random *random,
                           struct dictionary *dictionary)
{
    const uint64_t top = 0x10000;
    uint64_t words[32];
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        words[index] = index % 3 == 2
                           ? top + sizeof *words * random_below(random, COUNT_OF(words))
                           : MAPPED_AT + code.sh_offset + random_below(random, code.sh_size);
    }
    struct raw_sample sample = {
        .pid = NO_PID,
        .user = words,
        .user_depth = 2,
        .registers = &(struct user_registers){words[0], top, words[2], words[1]},
        .stack = (const uint8_t *)words,
        .stack_size = sizeof words,
    };
    size_t depth = 0;
    const uint32_t *frames =
        dictionary_stack(dictionary, symbols_resolve(symbols, &sample, dictionary), &depth);
    REQUIRE(depth > 0);
    for (size_t index = 0; index < depth; index++) {
        REQUIRE(unicode_is_valid(text_of(dictionary_function(dictionary, frames[index]))));
    }
}

void fuzz_binary(struct text input)
{
    make_host();
    fill(files[FILE_PROGRAM], input);
    read_releases();

    struct stat status;
    REQUIRE(fstat(files[FILE_PROGRAM], &status) == 0);
    char *path = memory_format("%s/%s", root, paths[FILE_PROGRAM]);
    struct symbols *symbols = symbols_new(&(struct symbols_options){.lines = true});
    symbols_map(symbols, NO_PID,
                &(struct mapping){MAPPED_AT, input.size, 0, status.st_dev, status.st_ino, path});
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct random random = {1};
    resolve_sample(symbols, find_code(".plt", input.size), &random, &dictionary);
    GElf_Shdr text = find_code(".text", input.size);
    for (int index = 0; index < SAMPLES; index++) {
        resolve_sample(symbols, text, &random, &dictionary);
    }
    note_list notes = {0};
    symbols_explain(symbols, &notes);
    notes_free(&notes);
    dictionary_free(&dictionary);
    symbols_free(symbols);
    free(path);
}
