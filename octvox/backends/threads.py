"""How many threads the kernels may use."""

import numbers
import os

_MOST_THREADS = 256
_FIRST_PROCESS = os.getpid()
_chosen: int | None = None


def set_num_threads(count: int | None) -> None:
    """Use `count` threads from now on, or the default if it is None. Results never change."""
    global _chosen
    if count is not None and (not isinstance(count, numbers.Integral) or count < 1):
        raise ValueError(f"the number of threads must be a whole number from 1 up, not {count!r}")
    _chosen = None if count is None else min(int(count), _MOST_THREADS)


def get_num_threads() -> int:
    """The count that was set, or OCTVOX_NUM_THREADS, or the cores that this process may use."""
    if _chosen is not None:
        return _chosen
    if text := os.environ.get("OCTVOX_NUM_THREADS"):
        if not text.strip().isdecimal() or int(text) < 1:
            raise ValueError(f"OCTVOX_NUM_THREADS must be a whole number from 1 up, not {text!r}")
        return min(int(text), _MOST_THREADS)
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MOST_THREADS)
    return min(os.cpu_count() or 1, _MOST_THREADS)


def may_use_foreign_pool() -> bool:
    """Another library's thread pool, such as that of LAZ, hangs in a forked child."""
    return os.getpid() == _FIRST_PROCESS and get_num_threads() > 1
