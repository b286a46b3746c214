"""A progress bar on standard error."""

import contextlib
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(title: str, total: float | None, shown: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function that advances it. With no total it pulses. It is wiped at the end."""
    if shown:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        shown = console.is_terminal or console.is_jupyter
    if not shown:
        yield lambda _: None
        return
    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)
