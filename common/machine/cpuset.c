/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of CPUs. */
#include "machine/cpuset.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

static int fail(int error)
{
    errno = error;
    return -1;
}

int sj_cpuset_count(const struct sj_cpuset *set)
{
    int count = 0;

    for (size_t i = 0; i < SJ_COUNT(set->words); i++)
        count += __builtin_popcountll(set->words[i]);
    return count;
}

bool sj_cpuset_equal(const struct sj_cpuset *a, const struct sj_cpuset *b)
{
    return memcmp(a->words, b->words, sizeof(a->words)) == 0;
}

bool sj_cpuset_overlaps(const struct sj_cpuset *a, const struct sj_cpuset *b)
{
    for (size_t i = 0; i < a->used && i < SJ_COUNT(a->words); i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

void sj_cpuset_intersect(struct sj_cpuset *set, const struct sj_cpuset *other)
{
    for (size_t i = 0; i < SJ_COUNT(set->words); i++)
        set->words[i] &= other->words[i];
}

int sj_cpuset_parse_list(struct sj_cpuset *set, const char *text)
{
    *set = (struct sj_cpuset){0};
    while (*text) {
        uint64_t first, last;
        if (!sj_scan_u64(&text, &first))
            return fail(EINVAL);
        last = first;
        if (*text == '-') {
            text++;
            if (!sj_scan_u64(&text, &last) || last < first)
                return fail(EINVAL);
        }
        if (last >= SJ_MAX_CPUS)
            return fail(ERANGE);
        while (first <= last)
            sj_cpuset_add(set, (int)first++);
        if (*text && *text++ != ',')
            return fail(EINVAL);
    }
    return 0;
}

int sj_cpuset_parse_mask(struct sj_cpuset *set, const char *text)
{
    static const char digits[] = "0123456789abcdef";
    int cpu = 0;

    *set = (struct sj_cpuset){0};
    for (size_t i = strlen(text); i-- > 0;) {
        if (text[i] == ',')
            continue;
        const char *digit = strchr(digits, text[i]);
        if (!digit)
            return fail(EINVAL);
        for (int bit = 0; bit < 4; bit++, cpu++) {
            if (!((digit - digits) >> bit & 1))
                continue;
            if (cpu >= SJ_MAX_CPUS)
                return fail(ERANGE);
            sj_cpuset_add(set, cpu);
        }
    }
    return 0;
}

void sj_cpuset_format(const struct sj_cpuset *set, char *text, size_t size)
{
    size_t used = 0;

    *text = '\0';
    SJ_FOR_EACH_CPU (cpu, set) {
        bool first = !sj_cpuset_has(set, cpu - 1), last = !sj_cpuset_has(set, cpu + 1);
        if ((first || last) && used < size) {
            const char *joint = first ? "," : "-";
            used += (size_t)snprintf(text + used, size - used, "%s%d", used ? joint : "", cpu);
        }
    }
}
