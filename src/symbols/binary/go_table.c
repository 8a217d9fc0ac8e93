// The layouts are pcHeader, moduledata, _func and inlinedCall in Go's runtime package.
#include "symbols/binary/go_table.h"

#include "base/cursor.h"
#include "host/file.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    // Words of moduledata.
    MODULE_TEXT = 22,
    MODULE_FUNCTION_DATA_1_18 = 38,
    MODULE_FUNCTION_DATA_1_20 = 40,
    MODULE_WORDS = 41,

    // Indices into the two arrays that follow a function's record.
    VALUES_INLINE_INDEX = 2,
    DATA_INLINE_TREE = 3,
};

struct go_header {
    uint32_t magic;
    uint8_t padding[2];
    uint8_t instruction_size;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text; // 0 in recent versions
    uint64_t names;
    uint64_t units;
    uint64_t files;
    uint64_t values;
    uint64_t functions;
};

struct go_record {
    uint32_t entry;
    uint32_t name;
    uint32_t argument_size;
    uint32_t deferred_return;
    uint32_t frame_sizes; // these three are offsets of value tables
    uint32_t files;
    uint32_t lines;
    uint32_t value_table_count;
    uint32_t unit;
};

struct go_function {
    struct go_record record;
    uint64_t arrays; // the address of what follows the record
    uint32_t offset; // of the wanted address, from the entry
};

static uint32_t read_word(const struct go_table *table, uint64_t address)
{
    uint32_t word = 0;
    return elf_file_read(table->file, address, &word, sizeof word) == sizeof word ? word
                                                                                  : UINT32_MAX;
}

static char *read_string(const struct go_table *table, uint64_t address)
{
    char bytes[1024];
    size_t size = strnlen(bytes, elf_file_read(table->file, address, bytes, sizeof bytes));
    return size == 0 ? NULL : memory_format("%.*s", (int)size, bytes);
}

// The module's record has no symbol once stripped, but it starts with pointers into the table.
static void read_module(struct go_table *table, uint64_t header)
{
    const struct elf_file *file = table->file;
    GElf_Shdr section;
    if (elf_file_section(file, ".go.module", &section) == NULL &&
        elf_file_section(file, ".noptrdata", &section) == NULL) {
        return;
    }
    uint64_t words[2048];
    for (uint64_t done = 0; done < section.sh_size; done += sizeof words - sizeof *words) {
        size_t size =
            file_read_some(file->descriptor, section.sh_offset + done, words, sizeof words);
        for (size_t index = 0; index + 1 < size / sizeof *words; index++) {
            uint64_t module[MODULE_WORDS];
            if (words[index] == header && words[index + 1] == table->names &&
                file_read_exactly(file->descriptor, section.sh_offset + done + index * 8, module,
                                  sizeof module)) {
                table->text = module[MODULE_TEXT];
                table->function_data = module[table->has_start_lines ? MODULE_FUNCTION_DATA_1_20
                                                                     : MODULE_FUNCTION_DATA_1_18];
                return;
            }
        }
    }
}

static bool read_header(const struct elf_file *file, uint64_t offset, struct go_header *header)
{
    return file_read_exactly(file->descriptor, offset, header, sizeof *header) &&
           (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) &&
           header->pointer_size == 8 && header->instruction_size > 0 &&
           header->function_count < file->size / 8 && header->names < header->functions &&
           header->functions < file->size;
}

// An outside linker merges the table of a position-independent program into another section.
static bool find_header(const struct elf_file *file, struct go_header *header, uint64_t *address)
{
    GElf_Shdr section;
    if (elf_file_section(file, ".gopclntab", &section) != NULL ||
        elf_file_section(file, ".data.rel.ro.gopclntab", &section) != NULL) {
        *address = section.sh_addr;
        return read_header(file, section.sh_offset, header);
    }
    if (elf_file_section(file, ".go.buildinfo", &section) == NULL ||
        elf_file_section(file, ".data.rel.ro", &section) == NULL) {
        return false;
    }
    uint32_t words[4096];
    for (uint64_t done = 0; done < section.sh_size; done += sizeof words) {
        size_t size =
            file_read_some(file->descriptor, section.sh_offset + done, words, sizeof words);
        for (size_t index = 0; index < size / sizeof *words; index++) {
            if ((words[index] == MAGIC_1_18 || words[index] == MAGIC_1_20) &&
                read_header(file, section.sh_offset + done + index * 4, header)) {
                *address = section.sh_addr + done + index * 4;
                return true;
            }
        }
    }
    return false;
}

bool go_table_load(struct go_table *table, const struct elf_file *file)
{
    struct go_header header;
    uint64_t address = 0;
    if (!find_header(file, &header, &address)) {
        return false;
    }
    *table = (struct go_table){
        .file = file,
        .function_count = header.function_count,
        .instruction_size = header.instruction_size,
        .has_start_lines = header.magic == MAGIC_1_20,
        .text = header.text,
        .names = address + header.names,
        .units = address + header.units,
        .files = address + header.files,
        .values = address + header.values,
        .functions = address + header.functions,
    };
    read_module(table, address);
    GElf_Shdr text;
    if (table->text == 0 && elf_file_section(file, ".text", &text) != NULL) {
        table->text = text.sh_addr;
    }
    return true;
}

// The index has an entry and a record's offset for each function, and then the end of the last.
static bool find_function(const struct go_table *table, uint64_t address,
                          struct go_function *function)
{
    uint64_t wanted = address - table->text;
    uint64_t low = 0;
    uint64_t high = table->function_count;
    if (high == 0 || wanted < read_word(table, table->functions) ||
        wanted >= read_word(table, table->functions + 8 * high)) {
        return false;
    }
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (read_word(table, table->functions + 8 * middle) <= wanted) {
            low = middle;
        } else {
            high = middle;
        }
    }
    uint64_t record = table->functions + read_word(table, table->functions + 8 * low + 4);
    size_t size = sizeof function->record;
    if (elf_file_read(table->file, record, &function->record, size) != size) {
        return false;
    }
    function->arrays = record + size + (table->has_start_lines ? 8 : 4);
    function->offset = wanted - function->record.entry;
    return true;
}

// A value table is a run of pairs: a change of value, in zigzag form, and how long it holds.
static int32_t find_value(const struct go_table *table, uint32_t values, uint32_t offset)
{
    char bytes[16 * 1024];
    size_t size = 0;
    if (values != 0) {
        size = elf_file_read(table->file, table->values + values, bytes, sizeof bytes);
    }
    struct cursor cursor = {.rest = {bytes, size}};
    uint32_t value = UINT32_MAX;
    for (uint64_t end = 0; end <= offset;) {
        uint32_t change = cursor_read_varint(&cursor);
        if (cursor.failed || (change == 0 && end > 0)) {
            return -1;
        }
        value += (change >> 1) ^ -(change & 1);
        end += cursor_read_varint(&cursor) * table->instruction_size;
    }
    return (int32_t)value;
}

static struct place place_at(const struct go_table *table, const struct go_function *function,
                             uint32_t name)
{
    struct place place = {.function = read_string(table, table->names + name)};
    int32_t file = find_value(table, function->record.files, function->offset);
    int32_t line = find_value(table, function->record.lines, function->offset);
    if (file >= 0 && line >= 0) {
        uint64_t slot = table->units + 4 * ((uint64_t)function->record.unit + file);
        place.file = read_string(table, table->files + read_word(table, slot));
        place.line = line;
    }
    return place;
}

// Leaves the function's offset at the outermost of the calls.
static void add_inlined_calls(const struct go_table *table, struct go_function *function,
                              place_list *places)
{
    uint64_t value_table_count = function->record.value_table_count;
    uint32_t data_count = read_word(table, function->arrays - 4) >> 24;
    if (table->function_data == 0 || value_table_count <= VALUES_INLINE_INDEX ||
        data_count <= DATA_INLINE_TREE) {
        return;
    }
    uint32_t indices = read_word(table, function->arrays + 4 * VALUES_INLINE_INDEX);
    uint32_t tree = read_word(table, function->arrays + 4 * (value_table_count + DATA_INLINE_TREE));
    uint64_t call_size = table->has_start_lines ? 16 : 20;
    uint64_t name_offset = table->has_start_lines ? 4 : 12;
    while (tree != UINT32_MAX && places->count + 1 < PLACE_LIMIT) {
        int32_t index = find_value(table, indices, function->offset);
        if (index < 0) {
            return;
        }
        uint64_t name = table->function_data + tree + index * call_size + name_offset;
        ARRAY_PUSH(*places, place_at(table, function, read_word(table, name)));
        function->offset = read_word(table, name + 4);
    }
}

void go_table_find(const struct go_table *table, uint64_t address, bool lines, place_list *places)
{
    struct go_function function;
    if (!find_function(table, address, &function)) {
        return;
    }
    if (lines) {
        add_inlined_calls(table, &function, places);
        ARRAY_PUSH(*places, place_at(table, &function, function.record.name));
    } else {
        char *name = read_string(table, table->names + function.record.name);
        ARRAY_PUSH(*places, (struct place){.function = name});
    }
}

int32_t go_table_frame_size(const struct go_table *table, uint64_t address)
{
    struct go_function function;
    if (!find_function(table, address, &function)) {
        return -1;
    }
    return find_value(table, function.record.frame_sizes, function.offset);
}
