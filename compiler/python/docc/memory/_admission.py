"""Decides whether a job fits, and with which batch."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from docc.memory._calibration import Calibration
from docc.memory._pipeline import Pipeline, plan

# What the pool may reserve beyond a plan.
_UNCALIBRATED_RATIO = Fraction(105, 100)
_LARGEST_BATCH = 2**31 - 1


def _size(count: int) -> str:
    return f"{count / 2**20:,.1f} MiB" if count >= 2**20 else f"{count} bytes"


@dataclasses.dataclass(frozen=True)
class Prediction:
    key: str
    predicted_bytes: int
    """The plan's peak, which `observe` takes as `predicted`."""
    bound_bytes: int | None
    """The true peak stays within it with probability 1 - alpha. None with too few observations."""
    alpha: float
    n_observations: int
    n_needed: int

    @property
    def calibrated(self) -> bool:
        return self.bound_bytes is not None

    def __str__(self) -> str:
        start = f"{self.key!r} is planned at {_size(self.predicted_bytes)}"
        if self.bound_bytes is None:
            counts = f"that needs {self.n_needed} observations, and it has {self.n_observations}"
            return f"{start}, with no bound: {counts}."
        return f"{start}, and stays within {_size(self.bound_bytes)} with probability {1 - self.alpha:g}."


@dataclasses.dataclass(frozen=True)
class Decision:
    """It is true only if the job is admitted as it is."""

    action: str
    """One of "admit", "reduce" and "refuse"."""
    batch: int | None
    """The batch to run. None if it is refused, or has none."""
    prediction: Prediction
    """For that batch, or else for the job as it is."""
    reason: str

    def __bool__(self) -> bool:
        return self.action == "admit"


def checked_alpha(alpha: Any) -> Fraction:
    if not isinstance(alpha, numbers.Real) or not 0 < float(alpha) < 1:
        raise ValueError(f"alpha={alpha!r} is not allowed. Use a number between 0 and 1.")
    return Fraction(str(float(alpha)))


def predict(pipeline: Pipeline, calibration: Calibration, alpha: Fraction) -> tuple[Prediction, int]:
    """Also gives the bytes to go by, which are a guess where there is no bound."""
    predicted, needed = plan(pipeline).peak_bytes, math.ceil(1 / alpha) - 1
    ratio, count = calibration.quantile(pipeline.name, alpha)
    if count < needed:
        ratio = max(ratio, _UNCALIBRATED_RATIO)
    need = math.ceil(predicted * ratio)
    return Prediction(
        pipeline.name, predicted, need if count >= needed else None, float(alpha), count, needed
    ), need


def _search(need: Callable[[int], int], start: int, capacity: int, most: int) -> int:
    """The largest batch up to `most` that fits, or 0.

    Memory is nearly linear in the batch, so the line through the last two tries gives the next. Should
    that go wrong, every third try halves the range.
    """
    fits, fails, tries = 0, most + 1, [(0, 0)]
    batch = start
    while True:
        tries.append((batch, need(batch)))
        fits, fails = (batch, fails) if tries[-1][1] <= capacity else (fits, batch)
        if fits + 1 == fails:
            return fits
        (x0, y0), (x1, y1) = tries[-2:]
        if y0 == y1 or (len(tries) > 5 and len(tries) % 3 == 0):
            guess = min((fits + fails) // 2, 8 * max(fits, 1))
        else:
            guess = x1 + (capacity - y1) * (x1 - x0) // (y1 - y0)
        batch = min(max(guess, fits + 1), fails - 1)


class Sizing:
    """Predicts one job at any batch, once for each."""

    def __init__(
        self, pipeline: Pipeline, calibration: Calibration, alpha: Fraction, capacity: int, where: str
    ) -> None:
        @functools.cache
        def at(batch: int | None) -> tuple[Prediction, int]:
            return predict(
                pipeline if batch == pipeline.batch else pipeline.with_batch(batch or 1), calibration, alpha
            )

        self._at, self._capacity, self._batch = at, capacity, pipeline.batch
        self._prediction, self._need = at(pipeline.batch)
        self._remarks = [f"There is room for {_size(capacity)}{where}.", *pipeline._doubts]

    def largest_batch(self, most: int = _LARGEST_BATCH) -> int:
        return _search(lambda batch: self._at(batch)[1], self._batch or 1, self._capacity, most)

    def decide(self) -> Decision:
        reason = " ".join([str(self._prediction), *self._remarks])
        if not self._prediction.calibrated:
            reason += f" The decision rests on a guess of {_size(self._need)}."
        if self._need <= self._capacity:
            return Decision("admit", self._batch, self._prediction, reason)
        if self._batch and (batch := self.largest_batch(self._batch)):
            return Decision("reduce", batch, self._at(batch)[0], f"{reason} A batch of {batch} fits.")
        advice = "Not even a batch of 1 fits." if self._batch else "It has no batch to reduce."
        return Decision("refuse", None, self._prediction, f"{reason} {advice}")
