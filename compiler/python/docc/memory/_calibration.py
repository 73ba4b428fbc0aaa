"""Split-conformal bounds on the ratio of a job's true peak to its predicted one."""

import bisect
import math
import threading
import uuid
from fractions import Fraction
from typing import Any, NamedTuple

from docc import _files
from docc.memory import _checks

_VERSION = 1


class _Observation(NamedTuple):
    predicted: int
    actual: int
    identity: str
    """Keeps a run from counting twice when files are merged."""

    @classmethod
    def checked(cls, predicted: Any, actual: Any, identity: str) -> "_Observation":
        return cls(
            _checks.integer("predicted", predicted, 1), _checks.integer("actual", actual), str(identity)
        )

    def ratio(self) -> Fraction:
        return Fraction(self.actual, self.predicted)


class Calibration:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._observations: dict[str, list[_Observation]] = {}

    def observe(self, key: str, predicted: int, actual: int) -> None:
        if not isinstance(key, str):
            raise ValueError(f"key={key!r} is not allowed. Use the name of a pipeline.")
        observation = _Observation.checked(predicted, actual, uuid.uuid4().hex)
        with self._lock:
            bisect.insort(self._observations.setdefault(key, []), observation, key=_Observation.ratio)

    def quantile(self, key: str, alpha: Fraction) -> tuple[Fraction, int]:
        """The ratio, and the number of observations. With too few, the ratio is their greatest, or 0.

        A new run is as likely to take any rank among n others, so it exceeds the k-th least of
        them with a probability of at most 1 - k / (n + 1).
        """
        with self._lock:
            seen = self._observations.get(key, [])
            rank = min(math.ceil((len(seen) + 1) * (1 - alpha)), len(seen))
            return seen[rank - 1].ratio() if seen else Fraction(0), len(seen)

    def save(self, path: _files.Path) -> None:
        with self._lock:
            text = _files.text("memory.calibration", _VERSION, {"observations": self._observations})
        _files.write_text(path, text)

    def add_file(self, path: _files.Path) -> None:
        """All of it, or nothing."""
        with _files.reading(path, "memory.calibration", _VERSION) as document:
            found = {
                key: {_Observation.checked(*row) for row in rows}
                for key, rows in document["observations"].items()
            }
        with self._lock:
            for key, observations in found.items():
                both = observations.union(self._observations.get(key, []))
                self._observations[key] = sorted(sorted(both), key=_Observation.ratio)
