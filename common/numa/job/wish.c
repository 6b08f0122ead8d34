/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a job is sampled. */
#include "numa/job/wish.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "numa/live/sampler.h"

int sj_wish_parse(struct sj_wish *wish, const char *text, struct sj_error *err)
{
    *wish = (struct sj_wish){0};
    if (strcasecmp(text, "off") == 0 || strcasecmp(text, "no") == 0)
        wish->kind = SJ_WISH_OFF;
    else if (strcasecmp(text, "on") == 0 || strcasecmp(text, "yes") == 0)
        wish->kind = SJ_WISH_ON;
    else if (sj_method_parse(&wish->method, text, NULL) == 0)
        wish->kind = SJ_WISH_METHOD;
    if (wish->kind)
        return 0;
    errno = EINVAL;
    return sj_errprintf(err, "--" SJ_WISH_OPTION " takes " SJ_WISH_VALUES ", not \"%.40s\"", text);
}

int sj_wish_leave(const struct sj_places *places, uint32_t job_id, const char *text,
                  struct sj_error *err)
{
    struct sj_spool_path note = sj_spool_job_path(places, job_id, "wish");
    struct sj_wish wish;

    unlink(note.text);
    if (!text)
        return 0;
    if (sj_wish_parse(&wish, text, err) < 0 ||
        sj_make_folders(sj_spool_path(places, "").text, err) < 0)
        return -1;
    return sj_replace_file(note.text, text, strlen(text), 0600, err);
}

struct sj_wish sj_wish_take(const struct sj_places *places, uint32_t job_id)
{
    struct sj_spool_path note = sj_spool_job_path(places, job_id, "wish");
    FILE *file = fopen(note.text, "re");
    struct sj_wish wish = {0};
    char text[16];

    if (!file)
        return wish;
    if (fgets(text, sizeof(text), file))
        sj_wish_parse(&wish, text, NULL);
    fclose(file);
    unlink(note.text);
    return wish;
}

int sj_wish_decide(const struct sj_wish *wish, const struct sj_policy *site,
                   const struct sj_root *root, struct sj_error *why)
{
    enum sj_method method = wish->kind == SJ_WISH_METHOD ? wish->method : site->method;

    if (wish->kind == SJ_WISH_OFF)
        return sj_errprintf(why, "the job was submitted with --" SJ_WISH_OPTION "=off");
    if (!wish->kind && !site->lists_traffic)
        return sj_errprintf(why, "the site lists no numa_* TRES, and the job was not submitted "
                                 "with --" SJ_WISH_OPTION "=on");
    if (sj_live_choose(root, &method, why) < 0)
        return -1;
    if (method == SJ_METHOD_SPE && !wish->kind && !site->whole_node)
        return sj_errprintf(why, "SPE would block other jobs' profilers on this shared node; "
                                 "submit with --exclusive or --" SJ_WISH_OPTION "=on");
    return (int)method;
}
