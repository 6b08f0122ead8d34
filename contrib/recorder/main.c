/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sjoule-recorder: jobcomp/sjoule's own process. A second connection to slurmdbd from inside
 * slurmctld would crash it or stop its accounting. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "recorder/protocol.h"
#include "recorder/recorder.h"
#include "sjoule/command.h"

#define LONGEST_PAUSE_SECONDS 15

static void tell(enum sj_log_level level, const char *message)
{
    dprintf(STDOUT_FILENO, "%s%s\n", level == SJ_LOG_INFO ? RECORDER_INFO : "", message);
}

/* Not all of slurmctld's descriptors close on exec, and its port must not stay open here. */
static void close_inherited(void)
{
    const char *folder = "/proc/self/fd/";
    glob_t open_files = {0};

    glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &open_files);
    for (size_t i = 0; i < open_files.gl_pathc; i++) {
        long fd = strtol(open_files.gl_pathv[i] + strlen(folder), NULL, 10);
        if (fd > STDERR_FILENO)
            close((int)fd);
    }
    globfree(&open_files);
}

/* On a thread, since a call to Slurm can hang for minutes. */
static void *end_with_slurmctld(void *arg)
{
    char byte;

    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    logfile_shut();
    _exit(EXIT_SUCCESS);
    return arg;
}

/* A reconfigure can replace slurmctld without a word, and nobody would reap a child. */
static int detach(struct sj_error *err)
{
    pthread_t thread;

    close_inherited();
    dup2(STDOUT_FILENO, STDERR_FILENO);
    pid_t pid = fork();
    if (pid > 0)
        _exit(EXIT_SUCCESS);
    if (pid < 0 || setsid() < 0 || sj_thread_start(&thread, NULL, end_with_slurmctld, NULL) < 0)
        return sj_errprintf(err, "sjoule-recorder cannot start: %m");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(027);
    return 0;
}

/* Waits for the recorder of the last controller, if the file system has locks. */
static int enter(const char *folder, struct sj_error *err)
{
    glob_t drafts = {0};

    if ((mkdir(folder, 0700) < 0 && errno != EEXIST) || chdir(folder) < 0)
        return sj_errprintf(err, "cannot use %s: %m", folder);
    int lock = open("lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return sj_errprintf(err, "cannot write in %s: %m", folder);
    flock(lock, LOCK_EX);
    glob("state.??????", 0, NULL, &drafts);
    for (size_t i = 0; i < drafts.gl_pathc; i++)
        unlink(drafts.gl_pathv[i]);
    globfree(&drafts);
    return 0;
}

/* libslurm repeats its complaints at each try, for days if slurmdbd is away so long. */
static void mute_libslurm(bool mute)
{
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

    dup2(mute ? null : STDOUT_FILENO, STDERR_FILENO);
    close(null);
}

/* One failure is no news: slurmdbd may be restarting, or the log being rotated. */
static _Noreturn void keep_recording(struct recorder *recorder)
{
    struct sj_error err, told = {""};
    unsigned failures = 0;

    logfile_create(&recorder->logfile);
    for (;;) {
        int more = recorder_step(recorder, &err);
        if (more < 0 && ++failures > 1 && strcmp(err.text, told.text) != 0) {
            sj_logf(tell, SJ_LOG_ERROR, "completion records wait: %s", err.text);
            mute_libslurm(true);
            told = err;
        } else if (more >= 0 && *told.text) {
            tell(SJ_LOG_INFO, "completion records go on");
            mute_libslurm(false);
            *told.text = '\0';
        }
        if (more >= 0)
            failures = 0;
        if (more <= 0)
            sleep((unsigned)sj_min(1 + failures / 2, LONGEST_PAUSE_SECONDS));
    }
}

static int record(const char *slurm_conf, const char *folder, const char *log, bool comment)
{
    static struct recorder recorder;
    struct sj_error err = {"out of memory"};

    setenv("SLURM_CONF", slurm_conf, 1);
    recorder.comment = comment;
    recorder.logfile = (struct logfile){log, &recorder.state, written_create(), tell};
    if (recorder.logfile.written && detach(&err) == 0 && enter(folder, &err) == 0 &&
        state_load(&recorder.state, tell, &err) == 0)
        keep_recording(&recorder);
    sj_logf(tell, SJ_LOG_ERROR, "completion records wait: %s", err.text);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc >= 5 && strcmp(argv[1], RECORDER_RECORD) == 0 && *argv[4] == '/')
        return record(argv[2], argv[3], argv[4],
                      argc > 5 && strcmp(argv[5], RECORDER_COMMENT) == 0);
    if (argc == 4 && strcmp(argv[1], RECORDER_LIST) == 0)
        return recorder_list(argv[2], strtoll(argv[3], NULL, 10));
    complain("sjoule-recorder is started by Slurm's plugin; see jobcomp_sjoule(8)");
    return EXIT_USAGE;
}
