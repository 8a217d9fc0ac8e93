// The binary that is named here is the test's own.
#include "../base/fixture.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "symbols/binary/cfi.h"
#include "symbols/binary/elf_file.h"
#include "symbols/binary/lines.h"
#include "symbols/binary/locate.h"
#include "symbols/machine.h"
#include "symbols/symbols.h"

// On a few damaged files, libelf leaks the table of section names.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WATCH_LEAKS(watch) ((watch) ? __lsan_enable() : __lsan_disable())
#else
#define WATCH_LEAKS(watch) ((void)0)
#endif

#define NO_PROCESS INT32_MAX // above any real PID
#define START UINT64_C(0x7000000000)

struct fixture {
    char path[40]; // of a copy of this program
    int copy;
    uint8_t *bytes;
    size_t size;
    struct mapping mapping;
    struct symbols *symbols;
    struct dictionary dictionary;
};

static void start_over(struct fixture *fixture)
{
    symbols_free(fixture->symbols);
    fixture->symbols = symbols_new(&(struct symbols_options){.lines = true});
}

static int set_up(void **state)
{
    struct fixture *fixture = NEW(struct fixture, 1);
    *fixture = (struct fixture){.path = "/tmp/corecast-elf-XXXXXX"};
    struct stat status;
    int own = open("/proc/self/exe", O_RDONLY);
    assert_int_equal(fstat(own, &status), 0);
    fixture->size = status.st_size;
    fixture->bytes = NEW(uint8_t, fixture->size);
    assert_int_equal(read(own, fixture->bytes, fixture->size), fixture->size);
    close(own);
    fixture->copy = mkstemp(fixture->path);
    assert_int_equal(write(fixture->copy, fixture->bytes, fixture->size), fixture->size);
    assert_int_equal(fstat(fixture->copy, &status), 0);
    fixture->mapping =
        (struct mapping){START, fixture->size, 0, status.st_dev, status.st_ino, fixture->path};
    dictionary_init(&fixture->dictionary);
    start_over(fixture);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    symbols_free(fixture->symbols);
    dictionary_free(&fixture->dictionary);
    close(fixture->copy);
    unlink(fixture->path);
    free(fixture->bytes);
    free(fixture);
    return 0;
}

static const struct frame *leaf_at(struct fixture *fixture, int32_t pid, uint64_t address)
{
    struct raw_sample sample = {.pid = pid, .user = &address, .user_depth = 1};
    uint32_t stack = symbols_resolve(fixture->symbols, &sample, &fixture->dictionary);
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(&fixture->dictionary, stack, &depth);
    assert_true(depth > 0);
    return dictionary_frame(&fixture->dictionary, frames[0]);
}

static const char *name_at(struct fixture *fixture, int32_t pid, uint64_t address)
{
    return dictionary_string(&fixture->dictionary, leaf_at(fixture, pid, address)->function);
}

static bool is_explained(const struct fixture *fixture, const char *words)
{
    note_list notes = {0};
    symbols_explain(fixture->symbols, &notes);
    bool found = false;
    ARRAY_EACH (note, notes) {
        found |= strstr(*note, words) != NULL;
    }
    notes_free(&notes);
    return found;
}

static GElf_Shdr section_of(const struct fixture *fixture, const char *name)
{
    struct elf_file file;
    GElf_Shdr header = {0};
    assert_int_equal(elf_file_open(&file, fixture->copy), ELF_OPENED);
    if (elf_file_section(&file, name, &header) == NULL) {
        header = (GElf_Shdr){0};
    }
    elf_file_close(&file);
    return header;
}

// Where the copy's mapping has the program's first instruction.
static uint64_t entry_of(const struct fixture *fixture)
{
    GElf_Shdr text = section_of(fixture, ".text");
    return START + ((const Elf64_Ehdr *)fixture->bytes)->e_entry - text.sh_addr + text.sh_offset;
}

static void a_running_process_has_names_and_lines(void **state)
{
    const uint32_t line = __LINE__;
    struct fixture *fixture = *state;
    uint64_t address = (uintptr_t)a_running_process_has_names_and_lines;
    assert_string_equal(name_at(fixture, getpid(), address), __func__);
    if (section_of(fixture, ".debug_info").sh_size > 0) {
        const struct frame *frame = leaf_at(fixture, getpid(), address);
        assert_non_null(
            strstr(dictionary_string(&fixture->dictionary, frame->file), "symbols_test"));
        assert_in_range(frame->line, line - 2, line + 1);
    }

    dictionary_free(&fixture->dictionary);
    dictionary_init(&fixture->dictionary);
    symbols_forget_dictionary(fixture->symbols);
    assert_string_equal(name_at(fixture, getpid(), address), __func__);
}

static void mappings_follow_fork_and_exec(void **state)
{
    struct fixture *fixture = *state;
    uint64_t entry = entry_of(fixture);
    symbols_map(fixture->symbols, NO_PROCESS, &fixture->mapping);
    unlink(fixture->path);
    symbols_fork(fixture->symbols, NO_PROCESS, NO_PROCESS - 1);
    symbols_exit(fixture->symbols, NO_PROCESS);
    assert_string_equal(name_at(fixture, NO_PROCESS - 1, entry), "_start");

    struct mapping hole = {.start = entry - 16, .length = 8, .path = "//anon"};
    symbols_map(fixture->symbols, NO_PROCESS - 1, &hole);
    assert_string_equal(name_at(fixture, NO_PROCESS - 1, entry), "_start");
    assert_string_equal(name_at(fixture, NO_PROCESS - 1, hole.start), "[unknown]");

    symbols_exec(fixture->symbols, NO_PROCESS - 1);
    assert_string_equal(name_at(fixture, NO_PROCESS - 1, entry), "[unknown]");
}

static void another_file_at_the_path_is_not_used(void **state)
{
    struct fixture *fixture = *state;
    fixture->mapping.inode++;
    symbols_map(fixture->symbols, NO_PROCESS, &fixture->mapping);
    assert_string_equal(name_at(fixture, NO_PROCESS, entry_of(fixture)), "[unknown]");
    assert_true(is_explained(fixture, "100.0% of frames have no name"));
    assert_true(is_explained(fixture, "deleted or replaced"));
}

static void stubs_have_names_and_rules(void **state)
{
    struct fixture *fixture = *state;
    GElf_Shdr stubs = section_of(fixture, ".plt");
    if (MACHINE_ELF != EM_X86_64 || section_of(fixture, ".plt.sec").sh_size > 0) {
        skip(); // the stubs have another layout
    }
    symbols_map(fixture->symbols, NO_PROCESS, &fixture->mapping);
    bool found = false;
    for (uint64_t offset = 0; offset < stubs.sh_size; offset += 16) {
        const char *name = name_at(fixture, NO_PROCESS, START + stubs.sh_offset + offset);
        found |= strcmp(name, "mkstemp@plt") == 0;
    }
    assert_true(found);

    // A stub pushes a word at its 11th byte.
    struct elf_file file;
    assert_int_equal(elf_file_open(&file, fixture->copy), ELF_OPENED);
    Dwarf_CFI *rules = dwarf_getcfi_elf(file.elf);
    assert_int_equal(cfi_find_rule(rules, stubs.sh_addr + 16).stack.offset, 8);
    assert_int_equal(cfi_find_rule(rules, stubs.sh_addr + 16 + 11).stack.offset, 16);
    dwarf_cfi_end(rules);
    elf_file_close(&file);
}

static void a_file_that_is_cut_short_gives_a_note(void **state)
{
    struct fixture *fixture = *state;
    uint64_t entry = entry_of(fixture);
    const size_t sizes[] = {fixture->size / 2, 100, 3};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        start_over(fixture);
        symbols_map(fixture->symbols, NO_PROCESS, &fixture->mapping);
        assert_int_equal(ftruncate(fixture->copy, sizes[index]), 0);
        assert_string_equal(name_at(fixture, NO_PROCESS, entry), "[unknown]");
        assert_true(is_explained(fixture, "the ELF file is damaged"));
    }
}

static void a_file_of_holes_is_not_searched(void **state)
{
    struct fixture *fixture = *state;
    uint64_t entry = entry_of(fixture);
    assert_int_equal(ftruncate(fixture->copy, INT32_MAX), 0);
    if (lseek(fixture->copy, 0, SEEK_HOLE) == INT32_MAX) {
        skip(); // this file system doesn't tell of them
    }
    symbols_map(fixture->symbols, NO_PROCESS, &fixture->mapping);
    assert_string_equal(name_at(fixture, NO_PROCESS, entry), "[unknown]");
    assert_true(is_explained(fixture, "the ELF file is damaged"));
}

static void dwarf_is_measured_as_it_would_unpack(void **state)
{
    struct fixture *fixture = *state;
    GElf_Shdr names = section_of(fixture, ".shstrtab");
    GElf_Shdr victim = section_of(fixture, ".eh_frame_hdr");
    const char name[] = ".zdebug_info";
    const char start[] = "ZLIB\0\0\0\1\0\0\0"; // 4 GiB
    assert_int_equal(pwrite(fixture->copy, name, sizeof name, names.sh_offset + victim.sh_name),
                     sizeof name);
    assert_int_equal(pwrite(fixture->copy, start, sizeof start, victim.sh_offset), sizeof start);
    struct elf_file file;
    assert_int_equal(elf_file_open(&file, fixture->copy), ELF_OPENED);
    assert_true(lines_measure(&file) >= UINT64_C(1) << 32);
    elf_file_close(&file);
}

static void a_shared_debug_file_must_be_of_the_build_that_is_named(void **state)
{
    struct fixture *fixture = *state;
    struct elf_file file;
    assert_int_equal(elf_file_open(&file, fixture->copy), ELF_OPENED);
    const void *build_id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file.elf, &build_id);
    assert_true(size > 0);
    const char *name = basename(fixture->path);
    int found = locate_shared_debug_file(&file, name, (struct text){build_id, size});
    assert_int_equal(close(found), 0);
    assert_int_equal(locate_shared_debug_file(&file, name, text_of("another")), -1);
    elf_file_close(&file);
}

// The stack is made of addresses of code, and of itself.
static void resolve_noise(struct fixture *fixture, GElf_Shdr text, struct random *random)
{
    const uint64_t top = 0x10000;
    uint64_t words[128];
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        uint64_t noise = random_next(random);
        words[index] = index % 3 == 2 ? top + noise % sizeof words
                                      : START + text.sh_offset + noise % text.sh_size;
    }
    struct user_registers registers = {words[0], top, words[2], words[1]};
    struct raw_sample sample = {
        .pid = NO_PROCESS,
        .user = words,
        .user_depth = 8,
        .registers = &registers,
        .stack = (const uint8_t *)words,
        .stack_size = sizeof words,
    };
    assert_int_not_equal(symbols_resolve(fixture->symbols, &sample, &fixture->dictionary), 0);
}

static void damage_anywhere_still_gives_a_stack(void **state)
{
    struct fixture *fixture = *state;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)fixture->bytes;
    GElf_Shdr text = section_of(fixture, ".text");
    const GElf_Shdr parts[] = {
        {.sh_size = 1024},
        {.sh_offset = header->e_shoff, .sh_size = header->e_shnum * sizeof(Elf64_Shdr)},
        section_of(fixture, ".symtab"),
        section_of(fixture, ".eh_frame"),
        section_of(fixture, ".eh_frame_hdr"),
        section_of(fixture, ".debug_info"),
        section_of(fixture, ".debug_abbrev"),
        section_of(fixture, ".debug_line"),
    };
    struct random random = {1};
    WATCH_LEAKS(false);
    for (size_t round = 0; round < 160; round++) {
        GElf_Shdr part = parts[round % COUNT_OF(parts)];
        for (size_t count = 0; part.sh_size > 0 && count < 1 + part.sh_size / 200; count++) {
            uint8_t byte = random_next(&random);
            off_t offset = part.sh_offset + random_next(&random) % part.sh_size;
            assert_int_equal(pwrite(fixture->copy, &byte, 1, offset), 1);
        }
        start_over(fixture);
        symbols_map(fixture->symbols, NO_PROCESS, &fixture->mapping);
        for (int sample = 0; sample < 20; sample++) {
            resolve_noise(fixture, text, &random);
        }
        assert_int_equal(
            pwrite(fixture->copy, fixture->bytes + part.sh_offset, part.sh_size, part.sh_offset),
            part.sh_size);
    }
    WATCH_LEAKS(true);
}

static void names_hold_when_the_cache_is_emptied(void **state)
{
    struct fixture *fixture = *state;
    uint64_t entry = entry_of(fixture);
    symbols_map(fixture->symbols, NO_PROCESS, &fixture->mapping);
    for (uint64_t offset = 0; offset < 30000; offset++) {
        leaf_at(fixture, NO_PROCESS, START + offset);
        assert_string_equal(name_at(fixture, NO_PROCESS, entry), "_start");
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_running_process_has_names_and_lines),
        TEST(mappings_follow_fork_and_exec),
        TEST(another_file_at_the_path_is_not_used),
        TEST(stubs_have_names_and_rules),
        TEST(a_file_that_is_cut_short_gives_a_note),
        TEST(damage_anywhere_still_gives_a_stack),
        TEST(names_hold_when_the_cache_is_emptied),
        TEST(a_file_of_holes_is_not_searched),
        TEST(dwarf_is_measured_as_it_would_unpack),
        TEST(a_shared_debug_file_must_be_of_the_build_that_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
