"""mien's inner loops beside their peers, in one run and on one thread. Each must give its peer's answer.

A peer that would take minutes is timed on a part of the job, and its time is scaled up.
"""

import cv2
from threadpoolctl import threadpool_limits

from ..measuring import figure, heading, row, verdict
from . import models, pictures, statistics

JOBS = (
    *(pictures.warps, pictures.renderings),
    *(models.components, models.shuffled_curve, models.completions),
    *(statistics.stepwise, statistics.kendall, statistics.ridge),
)


def main() -> None:
    heading("Job", "mien", "Peer", "The peer's cost", "Faster by", "Goal")
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for race in (race for job in JOBS for race in job()):
            ratio = race.theirs.seconds / race.ours.seconds
            goals = [verdict(f"{race.goal:g}×", ratio >= race.goal)] if race.goal else []
            if race.memory_goal:
                share = race.ours.peak / race.theirs.peak
                goals.append(verdict(f"{race.memory_goal:g} of its memory ({share:.3f})", share <= race.memory_goal))
            row(race.job, race.ours, race.peer, race.theirs, f"{figure(ratio)}×", "; ".join(goals))
    cv2.setNumThreads(threads)
