/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Slurm release that each plugin is built for. It is read from the file, as most plugins load
 * in a daemon only. */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <slurm/slurm.h>
#include <string.h>
#include <unistd.h>

#include "base/root.h"
#include "base/units.h"
#include "sjoule/check/site_files.h"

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

/* 0 if it has none. */
static uint32_t plugin_version_of(const char *path)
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

/* Slurm takes the first file of that name along PluginDir. */
static json_t *release_of(const char *folders, const char *type)
{
    for (const char *at = folders; at && *(at += strspn(at, ":")); at += strcspn(at, ":")) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%.*s/%.*s_%s.so", (int)strcspn(at, ":"), at,
                 (int)strcspn(type, "/"), type, basename(type));
        if (access(path, F_OK) < 0)
            continue;
        uint32_t version = plugin_version_of(path);
        return version ? json_sprintf("%u.%02u.%u", SLURM_VERSION_MAJOR(version),
                                      SLURM_VERSION_MINOR(version), SLURM_VERSION_MICRO(version))
                       : json_string("");
    }
    return NULL;
}

json_t *installed_plugins(const char *folders)
{
    static const char *const types[] = {"acct_gather_energy/sjoule", "jobacct_gather/sjoule_cgroup",
                                        "jobacct_gather/sjoule_linux", "jobcomp/sjoule"};
    json_t *plugins = json_object();

    json_object_set_new(plugins, "slurm", release_of(folders, "select/cons_tres"));
    for (size_t i = 0; i < SJ_COUNT(types); i++)
        json_object_set_new(plugins, types[i], release_of(folders, types[i]));
    return plugins;
}
