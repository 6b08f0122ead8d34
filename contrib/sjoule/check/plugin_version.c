/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Slurm release that a plugin is built for. Most plugins load in a daemon only. */
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "base/root.h"
#include "sjoule/check/site.h"

#define SYMBOL "plugin_version"

static bool read_at(int fd, uint64_t offset, void *data, size_t size)
{
    return pread(fd, data, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const ElfW(Ehdr) * header, size_t index, ElfW(Shdr) * section)
{
    return index < header->e_shnum &&
           read_at(fd, header->e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static uint32_t look_up(int fd, const ElfW(Ehdr) * header, const ElfW(Shdr) * symbols)
{
    ElfW(Shdr) names, home;
    ElfW(Sym) symbol;
    char name[sizeof(SYMBOL)];
    uint32_t version;

    if (!read_section(fd, header, symbols->sh_link, &names))
        return 0;
    for (uint64_t at = 0;
         at < symbols->sh_size && read_at(fd, symbols->sh_offset + at, &symbol, sizeof(symbol));
         at += sizeof(symbol))
        if (read_at(fd, names.sh_offset + symbol.st_name, name, sizeof(name)) &&
            memcmp(name, SYMBOL, sizeof(name)) == 0 && symbol.st_shndx != SHN_UNDEF &&
            read_section(fd, header, symbol.st_shndx, &home) &&
            read_at(fd, home.sh_offset + symbol.st_value - home.sh_addr, &version, sizeof(version)))
            return version;
    return 0;
}

uint32_t plugin_version_of(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint32_t version = 0;
    ElfW(Ehdr) header;
    ElfW(Shdr) section;

    if (read_at(fd, 0, &header, sizeof(header)) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0)
        for (size_t i = 0; !version && read_section(fd, &header, i, &section); i++)
            if (section.sh_type == SHT_DYNSYM)
                version = look_up(fd, &header, &section);
    sj_close(fd);
    return version;
}
