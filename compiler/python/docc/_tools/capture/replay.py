"""Compiles captured regions again, runs them on their inputs, and compares with their outputs.

A capture holds code and the layout of its memory, and an edit to either can make that code fault. What can be
checked is checked first, and each region runs in a child process, so that the rest gives an error too.
"""

import array
import faulthandler
import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from docc import _arena, _core, _files
from docc._agreement import difference
from docc._jit.compile.build import MATH_LIBRARY, Probes
from docc._jit.toolchain import cache
from docc._jit.toolchain.stamps import stamp
from docc._options import GPU_TARGETS, Options
from docc._target import cpu
from docc._tools.capture import migration, record
from docc._tools.capture.fields import Field, Value, read


class Verdict(NamedTuple):
    title: str
    text: str
    agrees: bool | None
    """None if there is nothing to compare."""


class _Saved(NamedTuple):
    value: Value
    place: _arena.Placement


class _Entry(NamedTuple):
    title: str
    ir: str | None
    fields: list[Field]
    inputs: list[_Saved]
    outputs: list[_Saved | None] | None


class _FailedError(Exception):
    pass


def _load(folder: str, saved: dict[str, Any], field: Field) -> _Saved:
    name = os.path.basename(saved["file"])
    try:
        data = np.load(os.path.join(folder, name), mmap_mode="r").view(np.ndarray)
    except (OSError, ValueError, EOFError) as error:
        raise ValueError(f"{name} is missing or damaged ({error})") from None
    rank = 1 if field.kind == "slot" else field.rank
    if data.ndim != rank or (
        data.dtype.itemsize != 8 if field.kind == "number" else data.dtype != field.dtype
    ):
        raise ValueError(f"{name} has another dtype or rank than was captured")
    if list(data.shape) != saved["shape"]:
        raise ValueError(f"{name} has another shape than was captured")
    address, strides, offset = saved["address"], saved["strides"], saved["offset"]
    if len(strides) != rank or not all(
        type(x) is int and abs(x) < 2**62 for x in (address, offset, *strides)
    ):
        raise ValueError(f"{name} has an address, strides or an offset that no array can have")
    return _Saved(Value(data, offset), _arena.Placement(address, data.shape, strides, data.dtype))


def _entry(folder: str, name: str, entry: dict[str, Any]) -> _Entry:
    fields = [Field(**each) for each in entry["fields"]]
    lines = "-".join(map(str, dict.fromkeys([entry["first_line"], entry["last_line"]])))
    where = f" ({os.path.basename(entry['file'])}:{lines})" if entry["file"] else ""
    return _Entry(
        f"{name}, region {entry['region']}{where}, run {entry['run']}",
        entry["ir"],
        fields,
        [_load(folder, x, field) for x, field in zip(entry["inputs"], fields, strict=True)],
        None
        if entry["outputs"] is None
        else [
            _load(folder, x, field) if field.is_written else None
            for x, field in zip(entry["outputs"], fields, strict=True)
        ],
    )


def _parsed(entry: _Entry) -> _core.Module:
    assert entry.ir is not None
    module = _core.parse(entry.ir)
    found = [[Field(*each) for each in region.fields()] for region in _core.regions(module)]
    if [[(x.kind, x.type, x.rank) for x in fields] for fields in found] != [
        [(x.kind, x.type, x.rank) for x in entry.fields]
    ]:
        raise ValueError(f"the fields of {entry.title} are not those of its code")
    return module


def _steps(place: _arena.Placement) -> list[tuple[int, int]]:
    """The extents, and those strides that matter."""
    return [(n, step * (n > 1)) for n, step in zip(place.shape, place.strides, strict=True)]


def _check_start(entry: _Entry, seen: Sequence[Value]) -> None:
    """The code works out shapes and strides from numbers of its own. They must give the saved arrays."""
    for field, saved, value in zip(entry.fields, entry.inputs, seen, strict=True):
        expected = saved.value.array
        if field.kind == "number" or not (expected.size or value.array.size):
            continue
        if _steps(_arena.Placement.of(value.array)) != _steps(saved.place):
            raise ValueError(
                f"{field.name} in {entry.title} has another shape or strides than its code expects"
            )
        if value.array.tobytes() != expected.tobytes():
            raise ValueError(f"{field.name} in {entry.title} overlaps an array that has other values")


def _run(module: _core.Module, options: Options, level: str, entry: _Entry) -> list[Value]:
    """What the region ends with."""
    text = _core.emit_c(module, options.for_compiler(level, cpu.host()[1:]), captures=True)
    library = cache.library("replay", f"{stamp(_core.__file__)}\n{text}", lambda: text).library
    pairs = list(zip(entry.fields, entry.inputs, strict=True))
    memory = _arena.allocate([saved.place for field, saved in pairs if field.kind != "number"])
    arrays, words, spans = iter(memory), array.array("q"), {}
    for field, saved in pairs:
        if field.kind == "number":
            words.frombytes(saved.value.array.tobytes())
            continue
        (copy := next(arrays))[...] = saved.value.array
        place = _arena.Placement.of(copy)
        spans[2 * len(words) + 1] = place.span()
        address = place.address if copy.size else 0
        words.extend([address, saved.value.offset] if field.kind == "slot" else [address])
    results: list[Value] = []

    def capture(_: int, is_end: bool, address: int, __: object) -> None:
        values = read(entry.fields, address, spans)
        if is_end:
            results[:] = (Value(x.array.copy(), x.offset) for x in values)
        else:
            _check_start(entry, values)

    def failed(
        site: int, file: int, line: int, details: object, raised: BaseException | None, _: bool
    ) -> BaseException:
        return raised or _FailedError(
            "it runs out of memory" if site < 0 else f"a check fails at line {line}"
        )

    program = _core.Program(level, MATH_LIBRARY)
    program.add(library, [0] * len(words), failed, Probes(None, capture))
    program.run([], words, 0, False)
    return results


def _widened(field: Field, values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    if field.type == "bf16" and field.kind != "number":
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values


def _compare(entry: _Entry, results: Sequence[Value], *, is_regrouped: bool) -> Verdict:
    assert entry.outputs is not None
    narrowest = min((x.dtype.itemsize for x in entry.fields if x.is_float), default=8)
    problems, exact = [], True
    for field, saved, result in zip(entry.fields, entry.outputs, results, strict=True):
        if saved is None:
            continue
        expected, found = _widened(field, saved.value.array), _widened(field, result.array)
        exact &= expected.tobytes() == found.tobytes()
        # Other code sums in another order, perhaps in a narrower type than that of the result.
        own = field.dtype.itemsize if field.is_float else 8
        if problem := difference(found, expected, np.dtype(f"f{narrowest if is_regrouped else own}")):
            problems.append(f"{field.name} {problem}")
        elif result.offset != saved.value.offset:
            problems.append(f"{field.name} starts at another element")
    text = "; ".join(problems) or ("the same bits" if exact else "the same but for rounding")
    return Verdict(entry.title, text, not problems)


def _verdict(entry: _Entry, settings: dict[str, Any], plain: bool) -> Verdict:
    options = Options(
        **{name: settings[name] for name in ("target", "category", "fp_contract", "approximate_math")},
        contraction_precision=tuple(settings["precision"]),
    )
    level = min(settings["cpu_level"], cpu.host().level, key=cpu.LEVELS.index)
    module = _parsed(entry)
    if plain := plain or options.on_gpu or level != settings["cpu_level"]:
        module, options = _core.without_schedules(module), options._replace(target="sequential")
    try:
        results = _run(module, options, level, entry)
    except _FailedError as error:
        return _failure(entry, str(error))
    except (MemoryError, OverflowError) as error:
        raise ValueError(f"{entry.title} has arrays or numbers that are too large ({error})") from None
    if entry.outputs is None:
        return Verdict(entry.title, "it ends, but the captured run did not", None)
    return _compare(entry, results, is_regrouped=plain)


def _failure(entry: _Entry, text: str) -> Verdict:
    also = ", and the captured run did not end either" if entry.outputs is None else ""
    return Verdict(entry.title, text + also, entry.outputs is None)


def _in_child(entry: _Entry, settings: dict[str, Any], plain: bool) -> Verdict:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), faulthandler.disable) as child:
        try:
            return child.submit(_verdict, entry, settings, plain).result()
        except BrokenProcessPool:
            if entry.outputs is None:
                return _failure(entry, "it crashes")
            raise ValueError(
                f"{entry.title} crashes, but the captured run ended. "
                "If the capture was not edited or damaged, please report this"
            ) from None


def replay(folder: str, region: int | None = None, *, plain: bool = False) -> Iterator[Verdict]:
    """With `plain`, as scalar code on one thread. Raises OSError, or ValueError for a damaged capture."""
    with _files.reading(os.path.join(folder, record.INDEX), record.KIND, record.VERSION) as document:
        chosen = [each for each in document["regions"] if region in (None, each["region"])]
        on_gpu = document["settings"]["target"] in GPU_TARGETS
        for each in chosen:
            if document["version"] == 1 and each["ir"] is not None:
                each["ir"] = migration.from_version_1(each["ir"], on_gpu=on_gpu)
        for entry in [_entry(folder, document["function"], each) for each in chosen]:
            if entry.ir is None:
                yield Verdict(entry.title, "not run, as it calls back into Python", None)
            else:
                yield _in_child(entry, document["settings"], plain)
