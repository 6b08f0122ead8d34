# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints a node's joules as libslurm's slurm_get_node_energy gives them. Argument: NODE"""
import ctypes
import os
import sys


class Energy(ctypes.Structure):
    """The start of acct_gather_energy_t, which is the same in every release."""

    _fields_ = [("ave_watts", ctypes.c_uint32), ("base_consumed_energy", ctypes.c_uint64),
                ("consumed_energy", ctypes.c_uint64)]


def main(node: str) -> None:
    # Slurm's plugins take their symbols from the library that loads them.
    slurm = ctypes.CDLL("libslurm.so", mode=os.RTLD_GLOBAL | os.RTLD_LAZY)
    slurm.slurm_init(None)
    count, sensors = ctypes.c_uint16(), ctypes.POINTER(Energy)()
    if slurm.slurm_get_node_energy(node.encode(), 0, 0, ctypes.byref(count), ctypes.byref(sensors)):
        sys.exit("slurm_get_node_energy failed")
    if count.value != 1:
        sys.exit(f"expected one sensor for the whole node, not {count.value}")
    print(sensors[0].consumed_energy)


if __name__ == "__main__":
    main(sys.argv[1])
