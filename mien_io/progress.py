"""Progress bars for long work. They show only on a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import rich.progress
from rich.console import Console

Item = TypeVar("Item")
Result = TypeVar("Result")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    console = Console(stderr=True)
    yield from rich.progress.track(
        items, description, total=total, console=console, transient=True, disable=not console.is_terminal
    )


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], description: str) -> Iterator[Result]:
    """`work` on each item, in order. Threads suffice: the libraries that do the work release the interpreter."""
    import joblib

    pool = joblib.Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    return track(pool(joblib.delayed(work)(item) for item in items), description, len(items))
