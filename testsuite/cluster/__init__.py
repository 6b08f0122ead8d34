# SPDX-License-Identifier: GPL-2.0-or-later
"""A throw-away Slurm cluster on simulated nodes, and the tests that run on it.

As root: SJOULE_PREFIX=PREFIX /usr/bin/python3 -m pytest testsuite/cluster
SJOULE_PATIENCE=N multiplies every time limit, for slow or emulated hosts.
"""
