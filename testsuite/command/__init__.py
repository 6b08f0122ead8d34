# SPDX-License-Identifier: GPL-2.0-or-later
"""Tests of the installed sjoule that need no cluster."""
