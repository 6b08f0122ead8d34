# SPDX-License-Identifier: GPL-2.0-or-later
"""Holding sjoule's copies of Slurm's private declarations against Slurm's source."""
