"""When the values of a stream pass a point, in a schedule that repeats for every image."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Timeline:
    """By cycle `times[i]`, `shares[i]` of the first image has passed; it is linear between."""

    shares: Floats  # rising, to 1
    times: Floats
    period: int
    early: float = 0  # cycles by which a value may come sooner, and must then be taken all the same
    awaited: bool = False  # a map waits in a FIFO for what is made of these values

    @classmethod
    def of_bursts(
        cls, starts: ArrayLike, lengths: ArrayLike, counts: ArrayLike, period: int
    ) -> "Timeline":
        """Burst i spreads `counts[i]` values evenly over `lengths[i]` cycles from `starts[i]`."""
        begin, length, count = np.broadcast_arrays(starts, lengths, counts)
        ends = np.cumsum(count)
        shares = np.stack([ends - count + 1, ends], axis=1) / ends[-1]
        times = np.stack([begin + length / count, begin + length], axis=1)
        return cls(shares.ravel(), times.ravel(), period)

    def time_of(self, shares: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(shares, float), self.shares, self.times))

    def images_by(self, times: Floats) -> Floats:
        whole = np.floor((times - self.times[0]) / self.period)
        return np.asarray(whole + np.interp(times - whole * self.period, self.times, self.shares))

    def delayed(self, cycles: float) -> "Timeline":
        return replace(self, times=self.times + cycles)

    def gathered(self, share: float) -> "Timeline":
        """Each value waits for up to `share` of the image behind it."""
        shares = np.unique(np.clip([*self.shares, *(self.shares - share)], self.shares[0], 1))
        return replace(self, shares=shares, times=self.time_of(shares + share))

    def limited(self, cycles: int) -> "Timeline":
        """Behind a queue whose server needs `cycles` for an image, once that has settled."""
        work = np.concatenate([self.shares, self.shares + 1]) * cycles
        arrivals = np.concatenate([self.times - self.period, self.times])
        served = work + np.maximum.accumulate(arrivals - work)
        return replace(self, times=served[len(self.times) :])

    def served(self, cycles: float) -> "Timeline":
        """The same for a lone image, which finds the server idle."""
        work = self.shares * cycles
        return replace(self, times=work + np.maximum.accumulate(self.times - work))


def in_turn(ready: Floats, lengths: float | Floats) -> Floats:
    """When each job starts, if they take `lengths` cycles and none may overtake."""
    work = np.cumsum(np.broadcast_to(lengths, ready.shape)) - lengths
    return np.asarray(work + np.maximum.accumulate(ready - work))


def latest(timelines: list[Timeline]) -> Timeline:
    shares = np.unique(np.concatenate([each.shares for each in timelines]))
    return Timeline(
        shares, np.max([each.time_of(shares) for each in timelines], axis=0), timelines[0].period
    )


def backlog(given: Timeline, taken: Timeline) -> float:
    """The most, in images, that is ever given but not yet taken."""
    given, taken = given.delayed(-given.early), taken.delayed(-taken.early)
    # Looking just before each corner too catches the moment before a burst's first value leaves.
    corners = np.concatenate([given.times, taken.times])
    times = np.concatenate([corners, corners - 1e-3])
    return float(np.max(given.images_by(times) - taken.images_by(times)))
