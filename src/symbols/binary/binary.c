#include "symbols/binary/binary.h"

#include <string.h>

#include "host/file.h"
#include "symbols/binary/locate.h"
#include "symbols/binary/plt.h"
#include "symbols/demangle.h"

// For all binaries together.
#define DWARF_LIMIT (UINT64_C(12) << 20)
#define ALL_DWARF_LIMIT (UINT64_C(4) << 30)

static bool is_vdso(const struct binary *binary)
{
    return strcmp(binary->path, "[vdso]") == 0;
}

void binary_open(struct binary *binary, int32_t pid, const struct mapping *mapping)
{
    binary->descriptor = is_vdso(binary) ? locate_vdso() : locate_mapped_file(pid, mapping);
    bool is_open = binary->descriptor >= 0 && fstat(binary->descriptor, &binary->status) == 0;
    binary->fault = is_open ? FAULT_NONE : FAULT_UNREACHABLE;
}

void binary_close(struct binary *binary)
{
    struct binary_tables *tables = binary->tables;
    if (tables != NULL) {
        if (tables->rules != NULL) {
            dwarf_cfi_end(tables->rules);
        }
        lines_free(tables->lines);
        function_table_free(&tables->functions);
        elf_file_close(&tables->debug_file);
        elf_file_close(&tables->file);
        file_close(&tables->debug_file.descriptor);
        free(tables);
    }
    binary->tables = NULL;
    file_close(&binary->descriptor);
}

static void start_tables(struct binary *binary)
{
    struct elf_file file;
    enum elf_status status = elf_file_open(&file, binary->descriptor);
    if (status != ELF_OPENED) {
        binary->fault = status == ELF_FOREIGN ? FAULT_FOREIGN : FAULT_DAMAGED;
        return;
    }
    binary->tables = NEW(struct binary_tables, 1);
    binary->tables->file = file;
    binary->tables->debug_file.descriptor = -1;
    go_table_load(&binary->tables->go, &binary->tables->file);
}

uint64_t binary_prepare(struct binaries *binaries, struct binary *binary, int32_t pid,
                        const struct mapping *mapping, uint64_t address)
{
    binary->last_use = binaries->clock;
    if (binary->descriptor < 0 && binary->fault == FAULT_NONE) {
        binary_open(binary, pid, mapping);
        binaries->has_grown = true;
    }
    if (binary->tables == NULL && binary->fault == FAULT_NONE) {
        start_tables(binary);
    }
    uint64_t offset = address - mapping->start + mapping->offset;
    GElf_Phdr segment;
    for (int index = 0; binary->tables && gelf_getphdr(binary->tables->file.elf, index, &segment);
         index++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            return offset - segment.p_offset + segment.p_vaddr;
        }
    }
    return UINT64_MAX;
}

static void count_size(struct binaries *binaries, struct binary_tables *tables, uint64_t size)
{
    tables->size += size;
    binaries->has_grown = true;
}

// It stays closed if there is none.
static const struct elf_file *debug_file(struct binaries *binaries, struct binary *binary,
                                         int32_t pid)
{
    struct binary_tables *tables = binary->tables;
    if (!tables->tried_debug_file) {
        tables->tried_debug_file = true;
        int descriptor =
            locate_debug_file(&tables->file, binary->path, pid, binaries->options.debug_directory,
                              &tables->debug_file_is_system);
        elf_file_open(&tables->debug_file, descriptor);
    }
    return &tables->debug_file;
}

static uint64_t lowest_address(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(file->elf, index, &segment) != NULL; index++) {
        if (segment.p_type == PT_LOAD) {
            return segment.p_vaddr;
        }
    }
    return 0;
}

static void load_functions(struct binaries *binaries, struct binary *binary, int32_t pid)
{
    struct binary_tables *tables = binary->tables;
    struct function_table *functions = &tables->functions;
    uint64_t base = lowest_address(&tables->file);
    tables->tried_functions = true;
    if (!function_table_load(functions, &tables->file, ".symtab", base) &&
        !function_table_load(functions, debug_file(binaries, binary, pid), ".symtab", base) &&
        function_table_load(functions, &tables->file, ".dynsym", base) && is_vdso(binary)) {
        function_table_follow_jumps(functions, &tables->file);
    }
    count_size(binaries, tables, functions->entries.count * sizeof *functions->entries.items);
}

static void load_lines(struct binaries *binaries, struct binary *binary, int32_t pid)
{
    struct binary_tables *tables = binary->tables;
    bool wants_all = binaries->options.debug_directory != NULL;
    tables->tried_lines = true;
    const struct elf_file *file = &tables->file;
    if (lines_measure(file) == 0) {
        file = debug_file(binaries, binary, pid);
        // libc's alone would use up the allowance.
        if ((tables->debug_file_is_system && !wants_all) || lines_measure(file) == 0) {
            return;
        }
    }
    uint64_t room = wants_all ? ALL_DWARF_LIMIT : DWARF_LIMIT;
    ARRAY_EACH (other, binaries->all) {
        room -= (*other)->tables != NULL ? (*other)->tables->dwarf_size : 0;
    }
    uint64_t size = 0;
    tables->lines = lines_new(file, room, &size);
    if (tables->lines == NULL) {
        bool is_large = size > room && !wants_all;
        account_add(binaries->account, is_large ? FAULT_LARGE_DWARF : FAULT_DAMAGED_DWARF,
                    file_base_name(binary->path));
        return;
    }
    tables->dwarf_size = size;
    count_size(binaries, tables, wants_all ? 0 : size);
}

// NULL if nothing names the address.
static char *find_symbol(struct binaries *binaries, struct binary *binary, int32_t pid,
                         uint64_t address)
{
    struct binary_tables *tables = binary->tables;
    char *symbol = NULL;
    bool is_stub = plt_find(&tables->file, address, &symbol);
    if (!is_stub) {
        if (!tables->tried_functions) {
            load_functions(binaries, binary, pid);
        }
        symbol = function_table_find(&tables->functions, address);
    }
    char *name = symbol != NULL ? demangle(symbol) : NULL;
    free(symbol);
    if (is_stub) {
        char *stub = name != NULL ? memory_format("%s@plt", name) : memory_format("[plt]");
        free(name);
        return stub;
    }
    return name == NULL && is_vdso(binary) ? memory_format("[vdso]") : name;
}

// Stripping leaves a file's sections readable, or takes away their table altogether.
static bool has_damaged_sections(const struct elf_file *file)
{
    GElf_Ehdr header;
    GElf_Shdr text;
    return gelf_getehdr(file->elf, &header) == NULL ||
           (header.e_shoff != 0 && elf_file_section(file, ".text", &text) == NULL);
}

enum fault binary_name(struct binaries *binaries, struct binary *binary, int32_t pid,
                       uint64_t address, place_list *places)
{
    struct binary_tables *tables = binary->tables;
    if (tables == NULL || address == UINT64_MAX) {
        return tables == NULL ? binary->fault : FAULT_DAMAGED;
    }
    go_table_find(&tables->go, address, binaries->options.lines, places);
    if (places->count > 0) {
        return FAULT_NONE;
    }
    // Go's DWARF is large, and tells nothing more than its table.
    if (binaries->options.lines && !tables->tried_lines && tables->go.function_count == 0) {
        load_lines(binaries, binary, pid);
    }
    if (binaries->options.lines && tables->lines != NULL) {
        lines_find(tables->lines, address, places);
    }
    // The symbol is preferred: DWARF gives a static function no namespace.
    char *name = find_symbol(binaries, binary, pid, address);
    if (name != NULL && places->count > 0) {
        free(ARRAY_LAST(*places).function);
        ARRAY_LAST(*places).function = name;
    } else if (name != NULL) {
        ARRAY_PUSH(*places, (struct place){.function = name});
    }
    if (places->count > 0) {
        return FAULT_NONE;
    }
    return has_damaged_sections(&tables->file) ? FAULT_DAMAGED : FAULT_STRIPPED;
}

struct unwind_rule binary_rule(struct binaries *binaries, struct binary *binary, int32_t pid,
                               uint64_t address)
{
    struct binary_tables *tables = binary->tables;
    if (tables == NULL) {
        return (struct unwind_rule){0};
    }
    GElf_Shdr section;
    if (!tables->tried_rules) {
        tables->tried_rules = true;
        tables->rules = dwarf_getcfi_elf(tables->file.elf);
        if (elf_file_section(&tables->file, ".eh_frame", &section) != NULL) {
            count_size(binaries, tables, section.sh_size + section.sh_size / 4);
        }
    }
    struct unwind_rule rule = cfi_find_rule(tables->rules, address);
    if (rule.kind != RULE_NONE || tables->go.function_count > 0) {
        return rule;
    }
    // Code that is built without unwinding tables has its rules with its DWARF.
    if (!tables->tried_lines &&
        (elf_file_section(&tables->file, ".debug_frame", &section) != NULL ||
         elf_file_section(debug_file(binaries, binary, pid), ".debug_frame", &section) != NULL)) {
        load_lines(binaries, binary, pid);
    }
    return tables->lines != NULL ? cfi_find_rule(lines_rules(tables->lines), address) : rule;
}
