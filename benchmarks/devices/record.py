"""The JSON that the tables and the plot are made from."""

import json

from benchmarks import machine


class Record:
    """Saved after every figure, so that a run that hangs or crashes still leaves the others."""

    def __init__(self, folder):
        self.path = folder / "devices.json"
        self.figures = {
            "cpu": machine.cpu(),
            "gpu": machine.gpu(),
            "versions": machine.versions(),
            "jobs": {},
        }

    def add(self, case, contender, median):
        """A median of None stands for a contender that raised or gave a wrong answer."""
        unit = "clouds" if case.job.rows else "points"
        job = self.figures["jobs"].setdefault(case.job.title, {"unit": unit, "cases": {}})
        row = job["cases"].setdefault(case.label, {"size": case.size, "seconds": {}})
        row["seconds"][contender] = median
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".tmp")
        draft.write_text(json.dumps(self.figures, indent=1) + "\n")
        draft.replace(self.path)
