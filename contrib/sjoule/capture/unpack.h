/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What --root names: a folder, or an archive of one. */
#ifndef SJOULE_SJOULE_CAPTURE_UNPACK_H
#define SJOULE_SJOULE_CAPTURE_UNPACK_H

/* The file in a capture that holds the version of its format. */
#define CAPTURE_MARK "sjoule-capture"
#define CAPTURE_VERSION 1

/* The folder to give sj_root_create(). That is `path` itself, unless it is a tar archive: that is
 * unpacked into a private folder, which goes when the process ends in any way. NULL after a message
 * on standard error. Call it once, before any thread is started. */
const char *root_folder(const char *path);

#endif
