# SPDX-License-Identifier: GPL-2.0-or-later
"""Intervals, and the verdicts of measure.h."""
import math
import statistics
from collections.abc import Sequence


def judge(holds: bool, goal: str, figure: str) -> None:
    print(f"{'HOLDS ' if holds else 'MISSED'}  {goal}: {figure}", flush=True)


def judge_growth(work: str, usual_ms: float, large_ms: float) -> None:
    judge(large_ms <= 11 * usual_ms, f"{work}, no worse than linear",
          f"{large_ms / usual_ms:.1f}x ({usual_ms:.1f} to {large_ms:.1f} ms)")


def judge_slowdown(goal: str, percent: float, ratios: Sequence[float]) -> None:
    """By the median of the pairs' ratios, with its 95% interval, which assumes no distribution."""
    slower = sorted(100 * (ratio - 1) for ratio in ratios)
    rank = max(0, int(len(slower) / 2 - 0.98 * math.sqrt(len(slower))))
    low, median, high = slower[rank], statistics.median(slower), slower[-1 - rank]
    doubt = ", which does not settle it" if low < percent <= high else ""
    judge(median < percent, goal, f"{median:+.2f}% (95% interval of {len(slower)} pairs"
                                  f" {low:+.2f}% to {high:+.2f}%{doubt})")
