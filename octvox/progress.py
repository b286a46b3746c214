"""A progress bar on standard error."""

import contextlib
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def progress_bar(title: str, total: float, shown: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function that advances it. It is wiped when the block ends."""
    if not shown:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    can_show = console.is_terminal or console.is_jupyter
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not can_show
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)
