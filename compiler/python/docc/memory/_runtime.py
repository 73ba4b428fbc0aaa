"""A pool, with what it has learned about the jobs that run in it."""

import math

from docc import _files
from docc.memory import _admission, _checks, _pipeline, _pool
from docc.memory._admission import Decision, Prediction
from docc.memory._calibration import Calibration
from docc.memory._pipeline import Pipeline, Plan

_BACKENDS = ("auto", "cuda", "rocm", "mock")
_shared: dict[object, "Runtime"] = {}


def _check_backend(backend: str) -> None:
    if backend not in _BACKENDS:
        raise ValueError(f"backend={backend!r} is not allowed. Use one of {', '.join(map(repr, _BACKENDS))}.")


class Runtime(_pool.Pool):
    """A pool of one device's memory, which any thread may use.

    Args:
        backend: "cuda", "rocm", "mock" (host memory), or "auto" for the first of those that works.
        capacity: The most bytes to reserve. By default, all that the device has.
        slack: The pool moves idle pages, rather than reserve this share more than was ever live.
        accounting_only: For the mock: give addresses with no memory, so that any capacity will do.
    """

    def __init__(
        self,
        backend: str = "auto",
        capacity: float | None = None,
        *,
        device: int = 0,
        slack: float = _pool.SLACK,
        accounting_only: bool = False,
    ) -> None:
        _check_backend(backend)
        if accounting_only and backend != "mock":
            raise ValueError("accounting_only=True needs backend='mock'.")
        given = _pool.options("accounting" if accounting_only else backend, device, capacity, slack)
        self._open(given, is_shared=False)
        self._calibration = Calibration()

    @staticmethod
    def shared(backend: str = "auto", *, device: int = 0) -> "Runtime":
        """The process's pool for the device, which compiled code and the installed allocators use.

        Closing it does nothing.
        """
        _check_backend(backend)
        given = _pool.options(backend, device, None, math.inf)
        if (key := (given.backend, given.device, given.driver)) not in _shared:
            runtime = Runtime.__new__(Runtime)
            runtime._open(given, is_shared=True)
            runtime._calibration = Calibration()
            _shared.setdefault(key, runtime)
        return _shared[key]

    def plan(self, pipeline: Pipeline) -> Plan:
        """Packs the buffers, so that those which are never alive together may share memory."""
        return _pipeline.plan(pipeline)

    def observe(self, key: str, predicted: int, actual: int) -> None:
        """Learns from a run of the pipeline named `key`: its `predicted_bytes`, and its true peak."""
        self._calibration.observe(key, predicted, actual)

    def predict(self, pipeline: Pipeline, *, alpha: float = 0.05) -> Prediction:
        return _admission.predict(pipeline, self._calibration, _admission.checked_alpha(alpha))[0]

    def _sizing(self, pipeline: Pipeline, capacity: float | None, alpha: float) -> _admission.Sizing:
        room = self.stats().available_bytes if capacity is None else _checks.integer("capacity", capacity)
        where = f" on the {self.backend} device" if capacity is None else ""
        level = _admission.checked_alpha(alpha)
        return _admission.Sizing(_pipeline.checked(pipeline), self._calibration, level, room, where)

    def admit(self, pipeline: Pipeline, capacity: float | None = None, *, alpha: float = 0.05) -> Decision:
        """Whether the job's bound fits the capacity, which by default is what the pool has available."""
        return self._sizing(pipeline, capacity, alpha).decide()

    def largest_batch(self, pipeline: Pipeline, capacity: float | None = None, *, alpha: float = 0.05) -> int:
        """That which `admit` would admit, or 0."""
        return self._sizing(pipeline, capacity, alpha).largest_batch()

    def save_calibration(self, path: _files.Path) -> None:
        """Writes all observations as JSON."""
        self._calibration.save(path)

    def load_calibration(self, path: _files.Path) -> None:
        """Adds those observations of a file that it does not have."""
        self._calibration.add_file(path)
