/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wrapper's guard against a Slurm whose records are not as expected. */
#include <unistd.h>

#include "jobacct_gather/carrier.h"
#include "slurm/private.h"
#include "unit/unit.h"

/* What slurmstepd would supply, for a list of one task. */
uint32_t g_tres_count = 4;
static int messages;

size_t slurm_xsize(void *pointer)
{
    (void)pointer;
    return sizeof(struct slurm_jobacct);
}

int slurm_list_for_each(void *list, int (*visit)(void *item, void *arg), void *arg)
{
    return visit(list, arg);
}

int assoc_mgr_find_tres_pos(slurmdb_tres_rec_t *tres, bool locked)
{
    (void)locked;
    return strcmp(tres->name, "joules_cpu") == 0 ? 3 : -1;
}

void slurm_info(const char *format, ...)
{
    messages += strstr(format, "not as expected") != NULL;
}

TEST(a_foreign_record_is_reported_once_and_never_written)
{
    const struct sj_record record = {.measured = true, .joules = 5, .tres = {{true, 5}}};
    struct slurm_jobacct task, before;

    /* Its pid is in place, and any pointer in it would crash. */
    memset(&task, 0x5A, sizeof(task));
    task.pid = getpid();
    memcpy(&before, &task, sizeof(task));
    sj_carrier_expect(task.pid);
    sj_carrier_load(&task, &record);
    sj_carrier_load(&task, &record);
    assert_memory_equal(&task, &before, sizeof(task));
    assert_int_equal(messages, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_foreign_record_is_reported_once_and_never_written),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
