/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the numbers in slurmdbd's rows mean at this site. For the files that read such rows. */
#ifndef SJOULE_SJOULE_RUNS_SITE_H
#define SJOULE_SJOULE_RUNS_SITE_H

#include <slurm/slurmdb.h>

#include "base/error.h"
#include "sjoule/runs/run.h"

/* Slurm fixes these. */
enum {
    TRES_ID_CPU = 1,
    TRES_ID_MEMORY,
    TRES_ID_ENERGY,
    TRES_ID_NODE
};

struct site {
    uint32_t tres_ids[SJ_TRES_COUNT], gpu_id, npu_id; /* 0 for one that the site never listed */
    void *qos, *users, *groups;                       /* trees of names by number */
    uint32_t last_qos;
};

int site_load(struct site *site, void *connection, struct sj_error *err);
void site_clear(struct site *site);

/* Empty if there is none. They last as long as the site. */
const char *site_qos(const struct site *site, uint32_t id);
const char *site_user(struct site *site, uint32_t uid);
const char *site_group(struct site *site, uint32_t gid);

/* 0 if there is none of that name, in any letter case. */
uint32_t site_qos_id(const struct site *site, const char *name);

/* Absent for Slurm's markers of "unset". */
struct sj_maybe slurm_figure(uint64_t value);

/* From a text such as "1=4,3=1200", which may be NULL. */
struct sj_maybe tres_figure(const char *text, uint32_t id);

#endif
