# SPDX-License-Identifier: GPL-2.0-or-later

EXTRA_PROGRAMS += testsuite/bench/bench_accuracy
testsuite_bench_bench_accuracy_LDADD = common/libcommon.la
testsuite_bench_bench_accuracy_SOURCES = \
	testsuite/bench/accuracy/chip.c \
	testsuite/bench/accuracy/chip.h \
	testsuite/bench/accuracy/main.c \
	testsuite/bench/accuracy/methods.h \
	testsuite/bench/accuracy/ours.c \
	testsuite/bench/accuracy/peers.c \
	testsuite/bench/accuracy/workload.c \
	testsuite/bench/accuracy/workload.h \
	testsuite/bench/accuracy/world.c \
	testsuite/bench/accuracy/world.h
EXTRA_DIST += testsuite/bench/accuracy/plot.gnuplot
CLEANFILES += accuracy.svg accuracy.tsv

BENCHMARKS += bench-accuracy
bench-accuracy: testsuite/bench/bench_accuracy
	testsuite/bench/bench_accuracy | tee accuracy.tsv
	$(srcdir)/contrib/install-packages gnuplot-nox
	gnuplot $(srcdir)/testsuite/bench/accuracy/plot.gnuplot >accuracy.svg
