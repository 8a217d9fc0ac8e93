#include "symbols/binary/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "base/cursor.h"
#include "host/file.h"
#include "symbols/binary/locate.h"
#include "symbols/demangle.h"

#define NESTING_LIMIT 64
#define SECTION_SIZE_CAP (UINT64_C(1) << 36) // beyond any allowance, and a sum of them still fits

struct range {
    uint64_t start;
    uint64_t end;
    Dwarf_Off entry;
};

typedef ARRAY(struct range) range_list;

struct unit {
    Dwarf_Off entry;
    range_list functions;
};

struct lines {
    Dwarf *dwarf;
    Dwarf *shared; // what dwz moved to another file, or NULL
    struct elf_file shared_file;
    ARRAY(struct unit) units; // those that have been indexed
    range_list unit_ranges;   // for compilers that write no .debug_aranges
    bool has_unit_ranges;
};

// Also with a prefix or a suffix, as in ".zdebug_info" and ".debug_info.dwo".
static bool is_loaded_by_libdw(const char *name)
{
    static const char *const stems[] = {
        "debug_info",     "debug_abbrev",   "debug_aranges",  "debug_line",
        "debug_str",      "debug_addr",     "debug_loc",      "debug_ranges",
        "debug_rnglists", "debug_types",    "debug_mac",      "debug_frame",
        "debug_pubnames", "debug_cu_index", "debug_tu_index", "debugaltlink",
    };
    for (size_t index = 0; index < COUNT_OF(stems); index++) {
        if (strstr(name, stems[index]) != NULL) {
            return true;
        }
    }
    return false;
}

// A section is packed as ELF says, or in GNU's older way: "ZLIB", and then its size.
static uint64_t unpacked_size(const struct elf_file *file, const GElf_Shdr *header)
{
    char start[sizeof(Elf64_Chdr)];
    struct cursor cursor = {
        .rest = {start, file_read_some(file->descriptor, header->sh_offset, start, sizeof start)}};
    uint64_t size = 0;
    if ((header->sh_flags & SHF_COMPRESSED) != 0) {
        cursor_read_bytes(&cursor, offsetof(Elf64_Chdr, ch_size));
        size = cursor_read_little_endian(&cursor, sizeof size);
    } else if (text_take(&cursor.rest, "ZLIB")) {
        size = cursor_read_big_endian(&cursor, sizeof size);
    }
    return MINIMUM(MAXIMUM(size, header->sh_size), SECTION_SIZE_CAP);
}

uint64_t lines_measure(const struct elf_file *file)
{
    uint64_t total = 0;
    bool has_dwarf = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) != NULL;) {
        const char *name = elf_file_name_section(file, section, &header);
        if (is_loaded_by_libdw(name)) {
            total += unpacked_size(file, &header);
            // Stripping leaves dwz's link behind, as in many of Debian's libraries.
            has_dwarf |= strstr(name, "debugaltlink") == NULL;
        }
    }
    return has_dwarf ? total : 0;
}

// NULL if it is damaged. Older versions of libdw would read past a last string that has no end.
static Dwarf *open_dwarf(const struct elf_file *file)
{
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) != NULL;) {
        const char *name = elf_file_name_section(file, section, &header);
        bool has_strings = is_loaded_by_libdw(name) && strstr(name, "_str") != NULL &&
                           strstr(name, "_str_offsets") == NULL;
        const Elf_Data *data = has_strings ? elf_getdata(section, NULL) : NULL;
        if (data != NULL && data->d_size > 0 && ((char *)data->d_buf)[data->d_size - 1] != '\0') {
            dwarf_end(dwarf);
            return NULL;
        }
    }
    return dwarf;
}

// Left to itself, libdw would open whatever the file names here.
static bool open_shared(struct lines *lines, const struct elf_file *file, uint64_t room,
                        uint64_t *total)
{
    const char *path = NULL;
    const void *build_id = NULL;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(lines->dwarf, &path, &build_id);
    if (size <= 0) {
        return true;
    }
    struct elf_file *shared = &lines->shared_file;
    int descriptor = locate_shared_debug_file(file, path, (struct text){build_id, size});
    if (elf_file_open(shared, descriptor) != ELF_OPENED) {
        return false;
    }
    *total += lines_measure(shared);
    lines->shared = *total <= room ? open_dwarf(shared) : NULL;
    if (lines->shared != NULL) {
        dwarf_setalt(lines->dwarf, lines->shared);
    }
    return lines->shared != NULL;
}

struct lines *lines_new(const struct elf_file *file, uint64_t room, uint64_t *size)
{
    *size = lines_measure(file);
    if (*size > room) {
        return NULL;
    }
    struct lines *lines = NEW(struct lines, 1);
    lines->shared_file.descriptor = -1;
    lines->dwarf = open_dwarf(file);
    if (lines->dwarf == NULL || !open_shared(lines, file, room, size)) {
        lines_free(lines);
        return NULL;
    }
    return lines;
}

void lines_free(struct lines *lines)
{
    if (lines == NULL) {
        return;
    }
    ARRAY_EACH (unit, lines->units) {
        ARRAY_FREE(unit->functions);
    }
    ARRAY_FREE(lines->units);
    ARRAY_FREE(lines->unit_ranges);
    dwarf_end(lines->dwarf);
    dwarf_end(lines->shared);
    elf_file_close(&lines->shared_file);
    file_close(&lines->shared_file.descriptor);
    free(lines);
}

Dwarf_CFI *lines_rules(const struct lines *lines)
{
    return dwarf_getcfi(lines->dwarf);
}

static void add_ranges(range_list *ranges, Dwarf_Die *entry)
{
    Dwarf_Addr base = 0;
    struct range range = {.entry = dwarf_dieoffset(entry)};
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(entry, next, &base, &range.start, &range.end)) > 0) {
        // The linker leaves a function that it dropped at address 0.
        if (range.start != 0) {
            ARRAY_PUSH(*ranges, range);
        }
    }
}

static bool find_entry(const struct lines *lines, const range_list *ranges, uint64_t address,
                       Dwarf_Die *entry)
{
    ARRAY_EACH (range, *ranges) {
        if (address >= range->start && address < range->end) {
            return dwarf_offdie(lines->dwarf, range->entry, entry) != NULL;
        }
    }
    return false;
}

static bool find_unit(struct lines *lines, uint64_t address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(lines->dwarf, address, unit) != NULL) {
        return true;
    }
    if (!lines->has_unit_ranges) {
        Dwarf_CU *each = NULL;
        while (dwarf_get_units(lines->dwarf, each, &each, NULL, NULL, unit, NULL) == 0) {
            add_ranges(&lines->unit_ranges, unit);
        }
        lines->has_unit_ranges = true;
    }
    return find_entry(lines, &lines->unit_ranges, address, unit);
}

// Functions nest in namespaces and types, and lambdas in other functions.
static void index_functions(Dwarf_Die *unit, range_list *functions)
{
    Dwarf_Die path[NESTING_LIMIT];
    size_t depth = dwarf_child(unit, &path[0]) == 0;
    while (depth > 0) {
        Dwarf_Die *entry = &path[depth - 1];
        int tag = dwarf_tag(entry);
        if (tag == DW_TAG_subprogram) {
            add_ranges(functions, entry);
        }
        if (tag != DW_TAG_inlined_subroutine && depth < NESTING_LIMIT &&
            dwarf_child(entry, &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth > 0 && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0) {
            depth--;
        }
    }
}

static const range_list *functions_of(struct lines *lines, Dwarf_Die *entry)
{
    ARRAY_EACH (unit, lines->units) {
        if (unit->entry == dwarf_dieoffset(entry)) {
            return &unit->functions;
        }
    }
    struct unit unit = {.entry = dwarf_dieoffset(entry)};
    index_functions(entry, &unit.functions);
    ARRAY_PUSH(lines->units, unit);
    return &ARRAY_LAST(lines->units).functions;
}

// Extends `calls`, which holds the function, with the inlined calls that hold the address.
static size_t find_inlined_calls(Dwarf_Die calls[PLACE_LIMIT], uint64_t address)
{
    size_t count = 1;
    Dwarf_Die entry;
    int status = dwarf_child(&calls[0], &entry);
    while (status == 0 && count < PLACE_LIMIT) {
        int tag = dwarf_tag(&entry);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            dwarf_haspc(&entry, address) != 1) {
            status = dwarf_siblingof(&entry, &entry);
            continue;
        }
        if (tag == DW_TAG_inlined_subroutine) {
            calls[count++] = entry;
        }
        status = dwarf_child(&entry, &entry);
    }
    return count;
}

static char *name_of(Dwarf_Die *entry)
{
    const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr_integrate(entry, kinds[index], &attribute));
        if (name != NULL) {
            return demangle(name);
        }
    }
    return NULL;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned kind)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(entry, kind, &attribute), &number) == 0 ? number : 0;
}

void lines_find(struct lines *lines, uint64_t address, place_list *places)
{
    Dwarf_Die unit;
    Dwarf_Die calls[PLACE_LIMIT];
    if (!find_unit(lines, address, &unit) ||
        !find_entry(lines, functions_of(lines, &unit), address, &calls[0])) {
        return;
    }
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(&unit, &files, NULL) != 0) {
        files = NULL;
    }
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    const char *file = row != NULL ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (row != NULL) {
        dwarf_lineno(row, &line);
    }
    // Each inlined call says where in its caller it was made.
    for (size_t index = find_inlined_calls(calls, address); index-- > 0;) {
        struct place place = {.function = name_of(&calls[index]), .line = line};
        place.file = file != NULL ? memory_format("%.4096s", file) : NULL;
        ARRAY_PUSH(*places, place);
        file = dwarf_filesrc(files, number_of(&calls[index], DW_AT_call_file), NULL, NULL);
        line = (int)number_of(&calls[index], DW_AT_call_line);
    }
}
