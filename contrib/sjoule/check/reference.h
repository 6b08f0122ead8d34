/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reference run: idle, then a fixed amount of work on one CPU and on all. */
#ifndef SJOULE_SJOULE_CHECK_REFERENCE_H
#define SJOULE_SJOULE_CHECK_REFERENCE_H

#include "sensors/sensors.h"
#include "sjoule/check/findings.h"

/* Of the JSON, and of the work: a unit of work never changes within a version. */
#define REFERENCE_VERSION 1

enum phase {
    PHASE_IDLE,
    PHASE_ONE,
    PHASE_ALL,
    PHASES
};

/* What one sensor read. Nothing in it is corrected. */
struct trace {
    char path[160], name[24], source[16];
    char note[120];  /* as in struct sj_sensor */
    char fault[120]; /* why it has no figures; else empty */
    enum sj_kind kind;
    int socket, die, cpu; /* as in struct sj_sensor */
    bool counted;         /* or weighs, for a core's */
    bool gauge;
    struct sj_maybe rated_watts;
    struct sj_maybe first_joules, last_joules; /* of a counter that does not start at its opening */
    double joules[PHASES], watts[PHASES];
};

struct reference {
    char host[72], processor[96], build[96];
    int cpus, threads;          /* online, and loaded in the last phase */
    int busy_socket, busy_core; /* of the CPU that works alone */
    int work;                   /* units that each thread does */
    double seconds[PHASES];
    double other_cpus[PHASES]; /* kept busy by other processes, on average */
    size_t count;
    struct trace *traces; /* from malloc */
};

/* Takes about three times `work` seconds. `sensors` is from sj_sensors_find_all(). */
int reference_run(struct reference *run, const struct sj_root *root,
                  const struct sj_topology *topology, const struct sj_sensors *sensors, int work,
                  struct sj_error *err);

/* Of the sensors of one kind that count. Absent if there is none, or one has a fault. */
struct sj_maybe reference_watts(const struct reference *run, enum sj_kind kind, enum phase phase);

/* The sensor of the whole node that is best to compare with; NULL if none works. */
const struct trace *reference_meter(const struct reference *run);

/* What the counted parts rise by under full load, as a share of what that meter rises by. */
struct sj_maybe reference_share_seen(const struct reference *run);

/* The most CPUs that others kept busy in a phase, if that is enough to spoil the figures; else 0.
 */
double reference_disturbance(const struct reference *run);

/* These do no I/O. The second explains how each run differs from the first. */
void reference_judge(const struct reference *run, struct findings *findings);
void reference_compare(const struct reference *runs, size_t count, struct findings *findings);

json_t *reference_to_json(const struct reference *run);
int reference_from_json(struct reference *run, json_t *document, struct sj_error *err);

void reference_print(const struct reference *run);

/* A row for each run: as an array for JSON, and as a table. */
json_t *reference_summaries(const struct reference *runs, size_t count);
void reference_print_summaries(const struct reference *runs, size_t count);

#endif
