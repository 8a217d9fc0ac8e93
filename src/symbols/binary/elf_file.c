#include "symbols/binary/elf_file.h"

#include <string.h>

#include "base/memory.h"
#include "host/file.h"
#include "symbols/machine.h"

// Real files have a few, from alignment and from zeroed data. With more, a file that takes no room
// could claim tables of gigabytes, for us to search and for libelf to load.
#define HOLES_LIMIT (UINT64_C(64) << 20)

// libelf would allocate whatever size a section claims, and unpack a table of names to any size.
static bool sections_fit(const struct elf_file *file)
{
    for (Elf_Scn *section = elf_nextscn(file->elf, NULL); section != NULL;
         section = elf_nextscn(file->elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == NULL ||
            (header.sh_type == SHT_STRTAB && (header.sh_flags & SHF_COMPRESSED) != 0) ||
            (header.sh_type != SHT_NOBITS &&
             (header.sh_offset > file->size || header.sh_size > file->size - header.sh_offset))) {
            return false;
        }
    }
    return true;
}

enum elf_status elf_file_open(struct elf_file *file, int descriptor)
{
    *file = (struct elf_file){.descriptor = descriptor};
    struct stat status;
    if (fstat(descriptor, &status) != 0 || elf_version(EV_CURRENT) == EV_NONE) {
        return ELF_DAMAGED;
    }
    file->size = status.st_size;
    if (file->size > HOLES_LIMIT && file_measure_holes(descriptor, file->size) > HOLES_LIMIT) {
        return ELF_DAMAGED;
    }
    file->elf = elf_begin(descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (file->elf == NULL || gelf_getehdr(file->elf, &header) == NULL || !sections_fit(file)) {
        elf_file_close(file);
        return ELF_DAMAGED;
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_machine != MACHINE_ELF) {
        elf_file_close(file);
        return ELF_FOREIGN;
    }
    return ELF_OPENED;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    file->elf = NULL;
}

static bool read_header(Elf_Scn *section, GElf_Shdr *header)
{
    return gelf_getshdr(section, header) != NULL && header->sh_type != SHT_NOBITS;
}

const char *elf_file_name_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names = 0;
    const char *name = NULL;
    if (read_header(section, header) && elf_getshdrstrndx(file->elf, &names) == 0) {
        name = elf_strptr(file->elf, names, header->sh_name);
    }
    return name != NULL ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = elf_nextscn(file->elf, NULL);
    while (section != NULL && strcmp(elf_file_name_section(file, section, header), name) != 0) {
        section = elf_nextscn(file->elf, section);
    }
    return section;
}

Elf_Scn *elf_file_section_at(const struct elf_file *file, size_t index, GElf_Shdr *header)
{
    Elf_Scn *section = elf_getscn(file->elf, index);
    return section != NULL && read_header(section, header) ? section : NULL;
}

size_t elf_file_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(file->elf, index, &segment) != NULL; index++) {
        uint64_t inside = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && inside < segment.p_filesz) {
            return file_read_some(file->descriptor, segment.p_offset + inside, buffer,
                                  MINIMUM(size, segment.p_filesz - inside));
        }
    }
    return 0;
}
