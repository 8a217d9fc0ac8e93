#include "symbols/binary/functions.h"

#include <string.h>

#include "host/file.h"
#include "symbols/machine.h"

enum {
    FUNCTION_LIMIT = 2 * 1000 * 1000,
    NEIGHBOUR_LIMIT = 16, // how far back a search looks for aliases and enclosing functions
};

static int compare_entries(const void *left, const void *right)
{
    const struct function_entry *a = left;
    const struct function_entry *b = right;
    return ORDER(a->start, b->start);
}

static void add_symbol(struct function_table *table, const struct elf_file *file,
                       const Elf64_Sym *symbol)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    bool is_label = type == STT_NOTYPE && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    uint64_t start = symbol->st_value - table->base;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && !is_label) || symbol->st_name == 0 ||
        symbol->st_shndx == SHN_UNDEF || start > UINT32_MAX || symbol->st_size > UINT32_MAX) {
        return;
    }
    struct function_entry entry = {start, symbol->st_size, symbol->st_name};
    GElf_Shdr section;
    if (entry.size > 0 || (gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) &&
                           (section.sh_flags & SHF_EXECINSTR) != 0 &&
                           symbol->st_value - section.sh_addr < section.sh_size)) {
        ARRAY_PUSH(table->entries, entry);
    }
}

// Assembly often gives no size. Such a function reaches to the next one.
static void fill_sizes(struct function_table *table)
{
    struct function_entry *entries = table->entries.items;
    uint32_t next = UINT32_MAX;
    for (size_t index = table->entries.count; index-- > 0;) {
        if (index + 1 < table->entries.count && entries[index + 1].start > entries[index].start) {
            next = entries[index + 1].start;
        }
        if (entries[index].size == 0) {
            entries[index].size = MINIMUM(next - entries[index].start, UINT16_MAX);
        }
    }
}

bool function_table_load(struct function_table *table, const struct elf_file *file,
                         const char *section, uint64_t base)
{
    GElf_Shdr symbols;
    GElf_Shdr names;
    if (elf_file_section(file, section, &symbols) == NULL ||
        elf_file_section_at(file, symbols.sh_link, &names) == NULL) {
        return false;
    }
    *table = (struct function_table){
        .base = base, .names = names.sh_offset, .descriptor = file->descriptor};
    Elf64_Sym chunk[1024];
    for (uint64_t done = 0; done < symbols.sh_size && table->entries.count < FUNCTION_LIMIT;
         done += sizeof chunk) {
        size_t size = file_read_some(file->descriptor, symbols.sh_offset + done, chunk,
                                     MINIMUM(sizeof chunk, symbols.sh_size - done));
        for (size_t index = 0; index < size / sizeof *chunk; index++) {
            add_symbol(table, file, &chunk[index]);
        }
    }
    ARRAY_SORT(table->entries, compare_entries);
    // What follows an exported symbol is more likely a function that was stripped.
    if (symbols.sh_type == SHT_SYMTAB) {
        fill_sizes(table);
    }
    return table->entries.count > 0;
}

void function_table_free(struct function_table *table)
{
    ARRAY_FREE(table->entries);
}

void function_table_follow_jumps(struct function_table *table, const struct elf_file *file)
{
    const uint8_t jump = 0xe9;
    size_t count = MACHINE_ELF == EM_X86_64 ? table->entries.count : 0;
    for (size_t index = 0; index < count; index++) {
        struct function_entry entry = table->entries.items[index];
        uint8_t code[9]; // the jump may follow an endbr64
        if (entry.size >= 5 && entry.size <= sizeof code &&
            elf_file_read(file, table->base + entry.start, code, entry.size) == entry.size &&
            code[entry.size - 5] == jump) {
            uint32_t distance = 0;
            memcpy(&distance, code + entry.size - 4, sizeof distance);
            ARRAY_PUSH(table->entries,
                       (struct function_entry){entry.start + entry.size + distance, 0, entry.name});
        }
    }
    ARRAY_SORT(table->entries, compare_entries);
    fill_sizes(table);
}

// Of two names for the same code, the one that a caller would write: "read", not "__GI___read".
static bool is_plainer(const char *name, const char *other)
{
    int order = ORDER(strspn(name, "_"), strspn(other, "_"));
    order = order != 0 ? order : ORDER(strlen(name), strlen(other));
    return order != 0 ? order < 0 : strcmp(name, other) < 0;
}

char *function_table_find(const struct function_table *table, uint64_t address)
{
    uint64_t wanted = address - table->base;
    size_t low = 0;
    for (size_t high = table->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->entries.items[middle].start <= wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    char *best = NULL;
    uint32_t best_start = 0;
    for (size_t index = low; index-- > 0 && low - index <= NEIGHBOUR_LIMIT;) {
        const struct function_entry *entry = &table->entries.items[index];
        if (best != NULL && entry->start != best_start) {
            break;
        }
        if (wanted - entry->start >= entry->size) {
            continue;
        }
        char *name = file_read_string(table->descriptor, table->names + entry->name);
        if (name != NULL && (best == NULL || is_plainer(name, best))) {
            free(best);
            best = name;
            best_start = entry->start;
        } else {
            free(name);
        }
    }
    return best;
}
