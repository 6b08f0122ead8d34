/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Write first inputs for each fuzzer into the folders below the working directory. */
#include <stdlib.h>

#include "base/file.h"
#include "numa/perfdata.h"
#include "numa/stored.h"
#include "support/recording.h"

static void save(const char *target, unsigned number, const void *data, size_t size)
{
    char path[64];

    snprintf(path, sizeof(path), "%s/seed-%u", target, number);
    if (sj_make_folders(target, NULL) < 0 || sj_replace_file(path, data, size, 0644, NULL) < 0)
        abort();
}

int main(void)
{
    struct tree tree = tree_create();

    recording_add_machine(&tree);
    struct sj_root *root = sj_root_create(tree.path, NULL);
    for (unsigned i = 0; i < 6; i++) {
        size_t size;
        void *data = recording_make(
            (struct recording){1, MIDR_GRACE, i % 3, i & 2, i & 1, .described = true}, &size);
        save("perfdata", i, data, size);
        save("spe", i, (char *)data + size - 2048, 1024);
        struct sj_profile *profile =
            sj_perfdata_parse(data, size, &(struct sj_perfdata_request){.root = root}, NULL);
        void *stored = sj_profile_encode(profile, &size);
        save("profile", i, stored, size - 8);
        free(stored);
        free(data);
        sj_profile_destroy(profile);
    }
    sj_root_destroy(root);
    tree_remove(&tree);
    return 0;
}
