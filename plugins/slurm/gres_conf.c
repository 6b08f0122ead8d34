/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading gres.conf. Slurm has checked it, and its own parser takes private types. */
#include "slurm/gres_conf.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "slurm/private.h"

#define MAX_RECORDS 256
#define MAX_INCLUDE_DEPTH 4
#define BLANKS " \t\r\n"

struct reader {
    const char *node, *name;
    size_t count;
    struct record {
        char *type, *files;
        bool one_device; /* MultipleFiles */
        bool done;
    } records[MAX_RECORDS];
};

static bool names_node(const char *list, const char *node)
{
    void *hosts = slurm_hostlist_create(list);
    bool found = hosts && slurm_hostlist_find(hosts, node) >= 0;

    if (hosts)
        slurm_hostlist_destroy(hosts);
    return found;
}

static void take_record(struct reader *reader, char *line)
{
    enum {
        NODE,
        NAME,
        TYPE,
        FILE_,
        FILES,
        MULTIPLE
    };
    static const char *const keys[] = {"NodeName", "Name",  "Type",
                                       "File",     "Files", "MultipleFiles"};
    const char *values[SJ_COUNT(keys)] = {0};
    char *rest;

    for (char *key = strtok_r(line, BLANKS "=\"", &rest); key;
         key = strtok_r(NULL, BLANKS "=\"", &rest)) {
        const char *value = strtok_r(NULL, BLANKS "=\"", &rest);
        for (size_t i = 0; i < SJ_COUNT(keys); i++)
            if (strcasecmp(key, keys[i]) == 0)
                values[i] = value;
    }
    const char *files = values[FILE_]   ? values[FILE_]
                        : values[FILES] ? values[FILES]
                                        : values[MULTIPLE];
    if (files && values[NAME] && strcasecmp(values[NAME], reader->name) == 0 &&
        (!values[NODE] || names_node(values[NODE], reader->node)) && reader->count < MAX_RECORDS)
        reader->records[reader->count++] =
            (struct record){slurm_xstrdup(values[TYPE] ? values[TYPE] : ""), slurm_xstrdup(files),
                            files == values[MULTIPLE], false};
}

/* The next line without its comment, joined to those that a backslash carries it on to. */
static bool next_line(FILE *file, char *line, size_t size)
{
    size_t used = 0;

    while (fgets(line + used, (int)(size - used), file)) {
        used += strcspn(line + used, "#");
        while (used && strchr(BLANKS, line[used - 1]))
            used--;
        line[used] = '\0';
        if (!used || line[used - 1] != '\\' || used + 2 >= size)
            return true;
        used--;
    }
    return used > 0;
}

// NOLINTNEXTLINE(misc-no-recursion): for Include, to a fixed depth
static void read_file(struct reader *reader, const char *name, int depth)
{
    char *path = slurm_get_extra_conf_path(name), line[4096];
    FILE *file = fopen(*name == '/' ? name : path, "re");

    slurm_xfree((void **)&path);
    while (file && next_line(file, line, sizeof(line))) {
        char *start = line + strspn(line, BLANKS);
        if (strncasecmp(start, "include", 7) != 0 || !strchr(BLANKS, start[7]))
            take_record(reader, start);
        else if (depth < MAX_INCLUDE_DEPTH)
            read_file(reader, start + 7 + strspn(start + 7, BLANKS), depth + 1);
    }
    if (file)
        fclose(file);
}

/* Returns the index that follows. */
static int expand(const struct record *record, int index, sj_gres_file_fn found, void *arg)
{
    void *files = slurm_hostlist_create(record->files);

    for (char *path; files && (path = slurm_hostlist_shift(files)); free(path)) {
        found(arg, index, path);
        index += !record->one_device;
    }
    if (files)
        slurm_hostlist_destroy(files);
    return index + record->one_device;
}

void sj_gres_conf_each(const char *node, const char *name, sj_gres_file_fn found, void *arg)
{
    struct reader reader = {.node = node, .name = name};
    int index = 0;

    read_file(&reader, "gres.conf", 0);
    struct record *end = reader.records + reader.count;
    for (struct record *first = reader.records; first < end; first++) {
        for (struct record *record = first; record < end; record++) {
            if (record->done || strcasecmp(record->type, first->type) != 0)
                continue;
            index = expand(record, index, found, arg);
            record->done = true;
        }
        slurm_xfree((void **)&first->type);
        slurm_xfree((void **)&first->files);
    }
}
