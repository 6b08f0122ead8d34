# SPDX-License-Identifier: GPL-2.0-or-later
#
# SJ_SLURM: find Slurm's headers, its release, its plugin folder and its configuration folder.
AC_DEFUN([SJ_SLURM], [
  AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed @<:@/usr@:>@])],
    [slurm_prefix=$withval], [slurm_prefix=/usr])
  AS_CASE([$slurm_prefix], [yes], [slurm_prefix=/usr], [/*], [],
    [AC_MSG_ERROR([--with-slurm needs an absolute path])])
  AS_IF([test "$slurm_prefix" != /usr], [
    AS_IF([test ! -f "$slurm_prefix/include/slurm/slurm.h"],
      [AC_MSG_ERROR([$slurm_prefix/include/slurm/slurm.h does not exist])])
    CPPFLAGS="$CPPFLAGS -isystem $slurm_prefix/include"])
  AC_CHECK_HEADER([slurm/spank.h], [], [AC_MSG_ERROR(
    [Slurm's headers are missing: install libslurm-dev or slurm-devel, or give --with-slurm])])

  AC_MSG_CHECKING([for Slurm's release])
  AC_COMPUTE_INT([slurm_number], [SLURM_VERSION_NUMBER], [@%:@include <slurm/slurm.h>],
    [AC_MSG_ERROR([slurm/slurm.h does not give it])])
  slurm_release=$(printf %d.%02d.%d $((slurm_number / 65536)) \
    $((slurm_number / 256 % 256)) $((slurm_number % 256)))
  AC_MSG_RESULT([$slurm_release])
  # The plugins mirror a few private declarations; a wrong one could crash a daemon.
  AS_IF([test $((slurm_number / 256)) -lt $((22 * 256 + 5)) ||
         test $((slurm_number / 256)) -gt $((26 * 256 + 5))],
    [AC_MSG_ERROR([sjoule supports Slurm 22.05 to 26.05, not $slurm_release])])
  AC_DEFINE_UNQUOTED([SLURM_RELEASE], ["$slurm_release"], [The Slurm that this build is for.])

  AC_MSG_CHECKING([for libslurm])
  slurm_library=
  for library in "$slurm_prefix"/lib*/libslurm.so "$slurm_prefix"/lib/*/libslurm.so; do
    AS_IF([test -f "$library"], [slurm_library=$(readlink -f "$library")])
  done
  AS_IF([test -z "$slurm_library"], [AC_MSG_ERROR([no libslurm.so below $slurm_prefix])])
  AC_MSG_RESULT([$slurm_library])
  AC_DEFINE_UNQUOTED([SLURM_LIBRARY], ["$slurm_library"], [The libslurm that the headers describe.])

  AC_ARG_WITH([slurm-plugindir],
    [AS_HELP_STRING([--with-slurm-plugindir=DIR],
      [where to install the plugins @<:@beside Slurm's own@:>@])],
    [slurmplugindir=$withval], [slurmplugindir=])
  AC_MSG_CHECKING([where to install the plugins])
  for plugin in "$slurm_prefix"/lib*/slurm*/jobacct_gather_linux.so \
                "$slurm_prefix"/lib/*/slurm*/jobacct_gather_linux.so; do
    AS_IF([test -z "$slurmplugindir" && test -f "$plugin"], [slurmplugindir=${plugin%/*}])
  done
  AS_IF([test -z "$slurmplugindir"], [slurmplugindir='${libdir}/slurm'])
  AC_MSG_RESULT([$slurmplugindir])
  AC_SUBST([slurmplugindir])

  AC_ARG_WITH([slurm-confdir],
    [AS_HELP_STRING([--with-slurm-confdir=DIR],
      [where sjoule.conf is if not beside slurm.conf @<:@PREFIX/etc, or /etc/slurm@:>@])],
    [slurm_confdir=$withval],
    [AS_IF([test -f "$slurm_prefix/etc/slurm.conf"],
      [slurm_confdir=$slurm_prefix/etc], [slurm_confdir=/etc/slurm])])
  AC_DEFINE_UNQUOTED([SLURM_CONF_DIR], ["$slurm_confdir"], [Slurm's configuration folder.])
])
