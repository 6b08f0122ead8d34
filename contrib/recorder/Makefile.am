# SPDX-License-Identifier: GPL-2.0-or-later

# Apart from the program, so that unit tests can stand in for Slurm.
noinst_LTLIBRARIES += contrib/librecorder.la
contrib_librecorder_la_CPPFLAGS = $(COMMAND_CPPFLAGS)
contrib_librecorder_la_SOURCES = \
	contrib/recorder/ask.h \
	contrib/recorder/audit.c \
	contrib/recorder/audit.h \
	contrib/recorder/batch.c \
	contrib/recorder/logfile.c \
	contrib/recorder/logfile.h \
	contrib/recorder/protocol.h \
	contrib/recorder/recorder.h \
	contrib/recorder/state.c \
	contrib/recorder/state.h \
	contrib/recorder/step.c \
	contrib/recorder/written.c \
	contrib/recorder/written.h

RECORDER_LIBS = contrib/librecorder.la contrib/libruns.la contrib/librender.la common/libcommon.la

pkglibexec_PROGRAMS = sjoule-recorder
sjoule_recorder_CPPFLAGS = $(COMMAND_CPPFLAGS)
sjoule_recorder_LDADD = $(RECORDER_LIBS)
sjoule_recorder_SOURCES = \
	contrib/recorder/ask.c \
	contrib/recorder/list.c \
	contrib/recorder/main.c

dist_doc_DATA += contrib/sjoule.logrotate
