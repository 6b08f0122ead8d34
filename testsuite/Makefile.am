# SPDX-License-Identifier: GPL-2.0-or-later

check_LTLIBRARIES = testsuite/libsupport.la
testsuite_libsupport_la_LIBADD = common/libcommon.la
testsuite_libsupport_la_SOURCES = \
	testsuite/support/node.c \
	testsuite/support/node.h \
	testsuite/support/tree.c \
	testsuite/support/tree.h

# With -rpath, libtool makes a shared object of what is never installed.
STAND_IN = $(AM_LDFLAGS) -module -avoid-version -rpath $(libdir)
check_LTLIBRARIES += testsuite/stand_in_dcmi.la testsuite/stand_in_nvml.la
testsuite_stand_in_dcmi_la_SOURCES = testsuite/support/stand_in_dcmi.c testsuite/support/stand_in.h
testsuite_stand_in_dcmi_la_LDFLAGS = $(STAND_IN)
testsuite_stand_in_nvml_la_SOURCES = testsuite/support/stand_in_nvml.c testsuite/support/stand_in.h
testsuite_stand_in_nvml_la_LDFLAGS = $(STAND_IN)

AM_CPPFLAGS += -iquote $(srcdir)/testsuite $(CMOCKA_CFLAGS)
LDADD = testsuite/libsupport.la $(CMOCKA_LIBS)

if HAVE_CMOCKA
check_PROGRAMS = \
	testsuite/unit/test_carrier \
	testsuite/unit/test_counter \
	testsuite/unit/test_devices \
	testsuite/unit/test_ease \
	testsuite/unit/test_faults \
	testsuite/unit/test_holders \
	testsuite/unit/test_kills \
	testsuite/unit/test_machine \
	testsuite/unit/test_meter \
	testsuite/unit/test_node_meters \
	testsuite/unit/test_options \
	testsuite/unit/test_prices \
	testsuite/unit/test_properties \
	testsuite/unit/test_render \
	testsuite/unit/test_reports \
	testsuite/unit/test_rules \
	testsuite/unit/test_sensors \
	testsuite/unit/test_threads \
	testsuite/unit/test_vendors
TESTS = $(check_PROGRAMS)
endif

STAGE = testsuite/unit/stage.c testsuite/unit/stage.h
WRAP_CLOCK = $(AM_LDFLAGS) -Wl,--wrap=clock_gettime
testsuite_unit_test_ease_SOURCES = testsuite/unit/test_ease.c $(STAGE)
testsuite_unit_test_ease_LDFLAGS = $(WRAP_CLOCK)
testsuite_unit_test_faults_SOURCES = testsuite/unit/test_faults.c $(STAGE)
testsuite_unit_test_faults_LDFLAGS = $(WRAP_CLOCK) -Wl,--wrap=time
testsuite_unit_test_holders_SOURCES = testsuite/unit/test_holders.c $(STAGE)
testsuite_unit_test_holders_LDFLAGS = $(WRAP_CLOCK)
testsuite_unit_test_reports_SOURCES = testsuite/unit/test_reports.c $(STAGE)
testsuite_unit_test_reports_LDFLAGS = $(WRAP_CLOCK)
testsuite_unit_test_meter_SOURCES = testsuite/unit/test_meter.c $(STAGE)
testsuite_unit_test_meter_LDFLAGS = $(WRAP_CLOCK)
testsuite_unit_test_prices_SOURCES = testsuite/unit/test_prices.c $(STAGE)
testsuite_unit_test_prices_LDFLAGS = $(WRAP_CLOCK) -Wl,--wrap=syscall
testsuite_unit_test_render_CPPFLAGS = $(COMMAND_CPPFLAGS)
testsuite_unit_test_render_LDADD = contrib/librender.la $(LDADD)
testsuite_unit_test_rules_SOURCES = testsuite/unit/test_rules.c $(STAGE)
testsuite_unit_test_rules_LDFLAGS = $(WRAP_CLOCK)
testsuite_unit_test_sensors_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=sj_pmu_open

testsuite_unit_test_carrier_CPPFLAGS = $(PLUGIN_INCLUDES)
testsuite_unit_test_carrier_SOURCES = testsuite/unit/test_carrier.c plugins/jobacct_gather/carrier.c

SURVEY = testsuite/unit/survey.c testsuite/unit/survey.h
testsuite_unit_test_devices_SOURCES = testsuite/unit/test_devices.c $(SURVEY)
testsuite_unit_test_node_meters_SOURCES = testsuite/unit/test_node_meters.c $(SURVEY)
testsuite_unit_test_sensors_SOURCES = testsuite/unit/test_sensors.c $(SURVEY)
testsuite_unit_test_vendors_SOURCES = testsuite/unit/test_vendors.c $(SURVEY)
testsuite_unit_test_vendors_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=sj_library_open

EXTRA_DIST += \
	testsuite/cluster \
	testsuite/command \
	testsuite/mirrors \
	testsuite/run \
	testsuite/unit/unit.h

include testsuite/bench.am
include testsuite/numa.am
include testsuite/jobcomp.am
include testsuite/runs.am
include testsuite/check.am

include testsuite/bench/accuracy/Makefile.am
