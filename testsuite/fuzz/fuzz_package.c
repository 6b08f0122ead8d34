/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any bytes as a package, and what is accepted as a page and as JSON. */
/* Needs: contrib/sjoule/numa/{package,report,figures,remarks,tables,layout,heat_map,json}.c */
#include <stdlib.h>

#include "sjoule/numa/package.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void render(const struct numa_report *report)
{
    FILE *out = fopen("/dev/null", "w");
    json_t *document = numa_json(report, NUMA_TOP_UNSET);

    if (!out || !document)
        abort();
    numa_print_html(out, report, NUMA_TOP_UNSET);
    json_decref(document);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *in = fmemopen((void *)data, size, "r");
    struct numa_report report = {0};
    struct sj_error err = {""};

    if (!in)
        return 0;
    if (package_read(&report, in, &err) == 0)
        render(&report);
    else if (!*err.text)
        abort();
    numa_report_free(&report);
    fclose(in);
    return 0;
}
