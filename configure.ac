# SPDX-License-Identifier: GPL-2.0-or-later
AC_PREREQ([2.69])
AC_INIT([sjoule], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([disable-static])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wno-format-truncation"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_WITH([systemdsystemunitdir],
  [AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
    [where to install the exporter's unit @<:@PREFIX/lib/systemd/system@:>@])],
  [unitdir=$withval], [unitdir='${prefix}/lib/systemd/system'])
AC_SUBST([unitdir])

SJ_SLURM
AC_SEARCH_LIBS([dlsym], [dl])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([COMMAND], [jansson smartcols libarchive libmicrohttpd >= 0.9.71])
AC_CHECK_HEADER([perfmon/pfmlib_perf_event.h], [], [AC_MSG_ERROR([libpfm4 is missing])])
AC_CHECK_LIB([csv], [csv_parse], [COMMAND_LIBS="$COMMAND_LIBS -lcsv"],
  [AC_MSG_ERROR([libcsv is missing])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
