"""The figures as tables in milliseconds."""

import math

from benchmarks import OURS, layout
from benchmarks.devices.curves import BEST_PEER, crossover, curve, time_of

_TRANSFERS = {"cuda": "with the data on the GPU", "cuda + copies": "with transfers"}


def hardware(figures):
    return f"{figures['cpu']}; {figures['gpu'] or 'no GPU, so its contenders were skipped'}"


def tables(figures, as_markdown=False):
    parts = [hardware(figures)]
    for title, job in figures["jobs"].items():
        rows, remark = _rows(job), _overtaking(job)
        if as_markdown:
            parts += [f"### {title}", layout.markdown(rows), remark]
        else:
            parts += [f"{title}\n{layout.aligned(rows)}\n{remark}".rstrip()]
    return "\n\n".join(filter(None, parts))


def _rows(job):
    cases = job["cases"]
    present = dict.fromkeys(name for case in cases.values() for name in case["seconds"])
    peers = [name for name in present if name not in OURS]
    contenders = [name for name in OURS if name in present] + peers
    rivals = ["native", *[BEST_PEER] * bool(peers)] if "cuda" in present else []

    rows = [[job["unit"], *contenders, *(f"{rival} / cuda" for rival in rivals)]]
    for label, case in sorted(cases.items(), key=lambda item: item[1]["size"] or math.inf):
        times = [_milliseconds(case["seconds"], name) for name in contenders]
        rows.append([label, *times, *(_ratio(case, rival) for rival in rivals)])
    return rows


def _milliseconds(seconds, contender):
    if contender not in seconds:
        return "-"
    return "failed" if seconds[contender] is None else _digits(seconds[contender] * 1e3, 3)


def _ratio(case, rival):
    theirs, ours = time_of(case, rival), time_of(case, "cuda")
    return f"{_digits(theirs / ours, 2)}x" if theirs and ours else "-"


def _digits(value, least):
    return f"{value:,.{max(0, least - 1 - math.floor(math.log10(value)))}f}"


def _overtaking(job):
    clauses = []
    for contender, condition in _TRANSFERS.items():
        size = crossover(curve(job, "native"), curve(job, contender))
        if size is not None:
            clauses.append(f"{condition}, {_from(size, job['unit'])}")
    return f"The GPU overtakes native: {'; '.join(clauses)}." if clauses else ""


def _from(size, unit):
    if size == 0:
        return "from the smallest size"
    if size == math.inf:
        return "never in this range"
    return f"from about {math.ceil(float(f'{size:.2g}')):,} {unit}"
