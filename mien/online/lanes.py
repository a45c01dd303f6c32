"""Threads for one kind of the server's work."""

from collections.abc import Callable
from typing import Any, TypeVar

import anyio

Result = TypeVar("Result")


class Lane:
    """All threads share one core. So before each job a lane may let another empty, for up to `patience` seconds."""

    def __init__(self, threads: int, gives_way_to: "Lane | None" = None, patience: float = 0) -> None:
        self._threads, self._other, self._patience = anyio.CapacityLimiter(threads), gives_way_to, patience

    @property
    def is_busy(self) -> bool:
        return self._threads.borrowed_tokens > 0

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        async with self._threads:
            if self._other:
                with anyio.move_on_after(self._patience):
                    while self._other.is_busy:
                        await anyio.sleep(0.002)
            return await anyio.to_thread.run_sync(work, *arguments)
