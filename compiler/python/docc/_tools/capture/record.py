"""Writes the captures of one compiled function into a folder of its own. docs/debugging.md has the format."""

import os
import tempfile
import threading
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from docc import _core, _files
from docc._arena import Placement
from docc._jit.compile.build import Job
from docc._jit.toolchain import _layout
from docc._target import cpu
from docc._tools.capture.fields import Field, Value, read

if TYPE_CHECKING:
    from docc._tools.profile.profile import Region

KIND, VERSION, INDEX = "capture", 2, "index.json"


def _runs_wanted() -> int:
    text = os.environ.get("DOCC_CAPTURE_CALLS", "").strip() or "1"
    if not text.isdecimal():
        raise ValueError(f"DOCC_CAPTURE_CALLS={text!r} is not allowed; use a number, such as 3")
    return int(text)


def index_head(job: Job) -> dict[str, Any]:
    """All of the index but its entries."""
    options = job.options
    settings = {
        "target": options.target,
        "category": options.category,
        "cpu_level": cpu.host().level,
        "fp_contract": options.fp_contract,
        "approximate_math": options.approximate_math,
        "precision": options.precision,
    }
    return _files.head(KIND, VERSION) | {"function": job.name, "settings": settings}


def entry_head(number: int, region: _core.Region, described: "Region") -> dict[str, Any]:
    """What the entries of all runs of a region have."""
    return {
        "region": number,
        "file": described.file,
        "first_line": described.first_line,
        "last_line": described.last_line,
        "ir": None if region.calls_host else str(region.extract()),
        "fields": [Field(*each)._asdict() for each in region.fields()],
    }


class Recorder:
    """Generated code calls it before and after each region."""

    def __init__(self, job: Job, regions: Sequence[_core.Region], described: Sequence["Region"]) -> None:
        self._name, self._regions, self._described = job.name, regions, described
        self._most = _runs_wanted()
        self._root = os.path.abspath(
            os.path.expanduser(os.environ.get("DOCC_CAPTURE_DIR") or "docc-captures")
        )
        self._head = index_head(job)
        self._start()

    def _start(self) -> None:
        self._process, self._lock, self._folder = os.getpid(), threading.Lock(), ""
        self._counts = Counter[int]()
        self._entries: list[dict[str, Any]] = []
        self._open: dict[tuple[int, int], dict[str, Any]] = {}

    def __call__(self, region: int, is_end: bool, address: int, spans: Sequence[Sequence[int]]) -> None:
        if self._process != os.getpid():
            self._start()
        with self._lock:
            key = (threading.get_ident(), region)
            entry = self._open.pop(key, None)
            if entry is None if is_end else self._counts[region] >= self._most:
                return
            fields = [Field(*each) for each in self._regions[region].fields()]
            values = read(fields, address, {owner: span for owner, *span in spans})
            if not is_end or entry is None:
                entry = self._open[key] = self._new_entry(region)
            entry["outputs" if is_end else "inputs"] = [
                self._save(f"{region}.{entry['run']}-{'out' if is_end else 'in'}{k}", field, value)
                if field.is_written or not is_end
                else None
                for k, (field, value) in enumerate(zip(fields, values, strict=True))
            ]
            if not is_end:
                self._entries.append(entry)
            content = self._head | {"regions": self._entries}
            _files.write_text(os.path.join(self._folder, INDEX), _files.text(KIND, VERSION, content))

    def _new_entry(self, number: int) -> dict[str, Any]:
        if not self._folder:
            os.makedirs(self._root, exist_ok=True)
            self._folder = tempfile.mkdtemp(prefix=f"{_layout.stem_for(self._name)}-", dir=self._root)
        self._counts[number] += 1
        head = entry_head(number, self._regions[number], self._described[number])
        return head | {"run": self._counts[number] - 1, "inputs": None, "outputs": None}

    def _save(self, stem: str, field: Field, value: Value) -> dict[str, Any]:
        name, place = f"{stem}-{_layout.stem_for(field.name)}.npy", Placement.of(value.array)
        np.save(os.path.join(self._folder, name), value.array)
        return {
            "file": name,
            "address": place.address,
            "shape": place.shape,
            "strides": place.strides,
            "offset": value.offset,
        }
