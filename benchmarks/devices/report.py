"""All that is made from a saved JSON."""

import importlib.util
import json

from benchmarks.devices.tables import tables


def report(path, as_markdown=False):
    """Draws the plot beside the JSON, and gives the tables."""
    figures, picture = json.loads(path.read_text()), path.with_suffix(".png")
    if importlib.util.find_spec("matplotlib") is None:
        outcome = "The plot was skipped, because matplotlib is not installed."
    else:
        from benchmarks.devices.plot import plot

        plot(figures, picture)
        outcome = f"The plot is in {picture}."
    return f"{tables(figures, as_markdown)}\n\nThe figures are in {path}. {outcome}"
