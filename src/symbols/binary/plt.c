#include "symbols/binary/plt.h"

#include <string.h>

#include "base/memory.h"
#include "host/file.h"
#include "symbols/machine.h"

enum {
    STUB_SIZE = 16
};

// The slot of the global offset table that the stub jumps through, or 0.
static uint64_t find_slot(const uint8_t code[STUB_SIZE], uint64_t address)
{
    if (MACHINE_ELF == EM_AARCH64) {
        // adrp x16, PAGE; ldr x17, [x16, OFFSET]
        uint32_t words[2];
        memcpy(words, code, sizeof words);
        if ((words[0] & 0x9f00001f) != 0x90000010) {
            return 0;
        }
        uint64_t pages = (words[0] >> 5 & 0x7ffff) << 2 | (words[0] >> 29 & 3);
        pages = (pages ^ 0x100000) - 0x100000;
        return (address & ~UINT64_C(0xfff)) + (pages << 12) + (words[1] >> 10 & 0xfff) * 8;
    }
    // jmp *DISTANCE(%rip), perhaps after endbr64 and a prefix
    const uint8_t *jump = memmem(code, 7, "\xff\x25", 2);
    if (jump == NULL) {
        return 0;
    }
    int32_t distance = 0;
    memcpy(&distance, jump + 2, sizeof distance);
    return address + (jump + 6 - code) + distance;
}

static char *name_symbol(const struct elf_file *file, size_t table, uint64_t index)
{
    GElf_Shdr symbols;
    GElf_Shdr names;
    Elf64_Sym symbol;
    if (elf_file_section_at(file, table, &symbols) == NULL ||
        elf_file_section_at(file, symbols.sh_link, &names) == NULL ||
        !file_read_exactly(file->descriptor, symbols.sh_offset + index * sizeof symbol, &symbol,
                           sizeof symbol)) {
        return NULL;
    }
    return file_read_string(file->descriptor, names.sh_offset + symbol.st_name);
}

static char *name_slot(const struct elf_file *file, const char *relocations, uint64_t slot)
{
    GElf_Shdr section;
    if (elf_file_section(file, relocations, &section) == NULL) {
        return NULL;
    }
    Elf64_Rela chunk[1024];
    for (uint64_t done = 0; done < section.sh_size; done += sizeof chunk) {
        size_t size = file_read_some(file->descriptor, section.sh_offset + done, chunk,
                                     MINIMUM(sizeof chunk, section.sh_size - done));
        for (size_t index = 0; index < size / sizeof *chunk; index++) {
            if (chunk[index].r_offset == slot) {
                return name_symbol(file, section.sh_link, ELF64_R_SYM(chunk[index].r_info));
            }
        }
    }
    return NULL;
}

bool plt_find(const struct elf_file *file, uint64_t address, char **target)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    for (size_t index = 0; index < COUNT_OF(sections); index++) {
        GElf_Shdr section;
        if (elf_file_section(file, sections[index], &section) == NULL ||
            address - section.sh_addr >= section.sh_size) {
            continue;
        }
        uint64_t start = address - (address - section.sh_addr) % (section.sh_entsize == 8 ? 8 : 16);
        uint8_t code[STUB_SIZE] = {0};
        elf_file_read(file, start, code, sizeof code);
        uint64_t slot = find_slot(code, start);
        *target = name_slot(file, ".rela.plt", slot);
        if (*target == NULL && strcmp(sections[index], ".plt.got") == 0) {
            *target = name_slot(file, ".rela.dyn", slot);
        }
        return true;
    }
    return false;
}
