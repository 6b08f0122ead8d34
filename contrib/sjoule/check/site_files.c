/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looks through Slurm's files word by word. */
#include "sjoule/check/site_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "sjoule/command.h"

#define BLANKS " \t\r\n"
#define MAX_FILES 1024

struct search {
    json_t *files, *found;
    char partition[72];
};

/* `value` is "" for a word without one. */
typedef void (*take_fn)(struct search *search, const char *key, const char *value);

bool weighs_energy(const char *weights)
{
    for (const char *at = weights; at && *(at += strspn(at, ", \"")); at += strcspn(at, ",")) {
        const char *value = strchr(at, '=');
        if (value && strtod(value + 1, NULL) != 0 &&
            (!strncasecmp(at, "energy=", 7) || !strncasecmp(at, "ic/joules_", 10)))
            return true;
    }
    return false;
}

static void search_line(struct search *search, char *line, take_fn take)
{
    const char *first = json_string_value(json_array_get(search->files, 0));
    char *rest, *word;

    line[strcspn(line, "#")] = '\0';
    while ((word = strtok_r(line, BLANKS, &rest))) {
        char *value = strchrnul(word, '=');
        if (line && strcasecmp(word, "Include") == 0 && (word = strtok_r(NULL, BLANKS, &rest))) {
            int folder = *word == '/' ? 0 : (int)(basename(first) - first);
            json_array_append_new(search->files, json_sprintf("%.*s%s", folder, first, word));
            return;
        }
        if (*value)
            *value++ = '\0';
        if (word)
            take(search, word, value);
        line = NULL;
    }
}

static json_t *search_files(const char *path, take_fn take)
{
    struct search search = {json_pack("[o]", json_text(path)), json_array(), ""};
    char *line = NULL;
    size_t size = 0, done = 0;
    FILE *file;

    for (; done < json_array_size(search.files) && done < MAX_FILES &&
           (file = fopen(json_string_value(json_array_get(search.files, done)), "re"));
         done++) {
        while (getline(&line, &size, file) > 0)
            search_line(&search, line, take);
        fclose(file);
    }
    if (done < json_array_size(search.files) && !json_array_size(search.found)) {
        json_decref(search.found);
        search.found = json_null();
    }
    free(line);
    json_decref(search.files);
    return search.found;
}

/* Never the value, which may be the BMC's password. */
static void take_energy_key(struct search *search, const char *key, const char *value)
{
    (void)value;
    if (!strncasecmp(key, "EnergyIPMI", 10) || !strncasecmp(key, "EnergyXCC", 9))
        json_array_append_new(search->found, json_text(key));
}

json_t *energy_keys(const char *path)
{
    return access(path, F_OK) < 0 && errno == ENOENT ? json_array()
                                                     : search_files(path, take_energy_key);
}

static void take_weights(struct search *search, const char *key, const char *value)
{
    if (strcasecmp(key, "PartitionName") == 0)
        snprintf(search->partition, sizeof(search->partition), "%s", value);
    else if (strcasecmp(key, "TRESBillingWeights") == 0 && weighs_energy(value))
        json_array_append_new(search->found, json_text(search->partition));
}

json_t *billing_in_file(const char *path)
{
    return search_files(path, take_weights);
}
