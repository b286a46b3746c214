"""One job's times as curves over size, and where two of them cross."""

import math

from benchmarks import OURS

BEST_PEER = "best GPU peer"


def time_of(case, contender):
    """Seconds, or None if the contender failed or did not run."""
    if contender != BEST_PEER:
        return case["seconds"].get(contender)
    peers = [time for name, time in case["seconds"].items() if name not in OURS and time]
    return min(peers, default=None)


def curve(job, contender):
    """Seconds by ascending size. Scans have no place on a curve."""
    cases = sorted((c for c in job["cases"].values() if c["size"]), key=lambda c: c["size"])
    return {case["size"]: time for case in cases if (time := time_of(case, contender))}


def crossover(cpu, gpu):
    """The size from which the GPU's curve stays below the CPU's, with straight lines on log axes.

    It is 0 if the GPU leads throughout, inf if it ends behind, and None if no size has both.
    """
    leads = [(size, math.log(cpu[size] / gpu[size])) for size in sorted(cpu.keys() & gpu.keys())]
    if not leads:
        return None
    behind = [place for place, (_, lead) in enumerate(leads) if lead <= 0]
    if not behind:
        return 0
    if behind[-1] == len(leads) - 1:
        return math.inf
    (small, before), (large, after) = leads[behind[-1] : behind[-1] + 2]
    return small * (large / small) ** (before / (before - after))
