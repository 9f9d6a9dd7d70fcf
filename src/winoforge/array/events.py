"""What the units of the timing model wait for."""

from collections.abc import Generator, Iterable
from typing import Any

import simpy

Process = Generator[simpy.Event, Any, None]


def until(env: simpy.Environment, time: float) -> Process:
    if time > env.now:
        yield env.timeout(time - env.now)


class Count:
    """A number that only rises."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env, self.value = env, 0
        self._waiting: list[tuple[int, simpy.Event]] = []

    def add(self, amount: int = 1, after: float = 0) -> None:
        if after:
            self.env.timeout(after).callbacks.append(lambda _: self.add(amount))
            return
        self.value += amount
        for entry in [entry for entry in self._waiting if entry[0] <= self.value]:
            self._waiting.remove(entry)
            entry[1].succeed()

    def reach(self, value: int) -> Process:
        if value > self.value:
            self._waiting.append((value, self.env.event()))
            yield self._waiting[-1][1]


class Queue:
    def __init__(self, env: simpy.Environment) -> None:
        self.items: list[Any] = []
        self.shown, self.popped = Count(env), Count(env)

    def push(self, item: Any, after: float) -> None:
        self.items.append(item)
        self.shown.add(after=after)

    def head(self) -> Generator[simpy.Event, Any, Any]:
        yield from self.shown.reach(self.popped.value + 1)
        return self.items[self.popped.value]

    def room(self, depth: int) -> Process:
        return self.popped.reach(len(self.items) + 1 - depth)


class Flow:
    """The time at which each word passes a point. It is known a burst ahead."""

    def __init__(self, env: simpy.Environment) -> None:
        self.times: list[float] = []
        self.known = Count(env)

    def add(self, times: Iterable[float]) -> None:
        self.times += times
        self.known.add(len(self.times) - self.known.value)

    def reach(self, words: int) -> Process:
        if words > 0:
            yield from self.known.reach(words)
            yield from until(self.known.env, self.times[words - 1])
