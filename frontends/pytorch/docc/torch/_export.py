"""Exports a model, by watching which native calls it makes on which tensors."""

import ctypes
import inspect
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import torch
from docc._errors import CompileError, compile_error
from docc._options import GPU_TARGETS
from docc._tools.export import c_text
from docc._tools.export.library import Exported, Library
from docc.torch import _backend, _devices, _report, _state
from docc.torch._segment import Call
from torch.utils import _pytree

# `maybe_mark_dynamic` is only a hint, which PyTorch also leaves on the results of compiled functions.
_DYNAMIC_MARKS = ("_dynamo_dynamic_indices", "_dynamo_unbacked_indices", "_dynamo_strict_unbacked_indices")


class _Run(NamedTuple):
    inputs: list[torch.Tensor]
    calls: list[Call]
    outputs: list[torch.Tensor]


def _storage(x: torch.Tensor) -> int:
    return int(x.untyped_storage()._cdata)


def _refuse(name: str, problem: str) -> CompileError:
    return CompileError(f"{name} cannot be exported: {problem}")


def _run(name: str, compiled: Callable[..., Any], arguments: Any, state: Sequence[torch.Tensor]) -> _Run:
    """On tensors of its own."""
    own = _pytree.tree_map_only(
        torch.Tensor, lambda x: x.detach().clone(memory_format=torch.contiguous_format), arguments
    )
    inputs = [x for x in _pytree.tree_leaves(own) if isinstance(x, torch.Tensor)]
    versions = [x._version for x in (*inputs, *state) if not x.is_inference()]
    with _report.watching() as events:
        outputs = [x for x in _pytree.tree_leaves(compiled(*own[0], **own[1])) if x is not None]
    if versions != [x._version for x in (*inputs, *state) if not x.is_inference()]:
        raise _refuse(name, "it changes an input, a parameter or a buffer. Is it in eval() mode?")
    for event in events:
        if isinstance(event, _report.AtenCall):
            if event.origin is None:
                raise _refuse(name, f"{event.operation} needs PyTorch.")
            problem = f"{name} cannot be exported: {event.operation} needs PyTorch."
            raise compile_error(problem, "docc.torch.explain lists all such operations.", [event.origin])
    if not outputs or not all(isinstance(x, torch.Tensor) for x in outputs):
        other = next((f"a {type(x).__name__}" for x in outputs if not isinstance(x, torch.Tensor)), "nothing")
        raise _refuse(name, f"it returns {other}, where it must return tensors, or containers of them.")
    return _Run(inputs, events, outputs)


def _run_twice(
    name: str, model: Any, compiled: Any, arguments: Any, state: Sequence[torch.Tensor]
) -> list[_Run]:
    """A model that keeps something from one call to the next shows that in the second."""

    def course(run: _Run) -> list[Any]:
        return [(call.segment, call.plan.offsets) for call in run.calls]

    has_fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with _state.preserved(model) as changed, torch.inference_mode(False), torch.no_grad():
            first = _run(name, compiled, arguments, state)
            read = [x for call in first.calls for x in call.given]
            second = _run(name, compiled, arguments, [*state, *read])
    except torch._dynamo.exc.Unsupported as error:
        raise _refuse(name, f"PyTorch cannot trace it as one graph. {error}") from None
    finally:
        torch.backends.mha.set_fastpath_enabled(has_fast_path)
    # Only the first run has packed the weights.
    again = {call.segment for call in second.calls}
    first = first._replace(calls=[call for call in first.calls if call.segment in again])
    if changed or course(first) != course(second):
        what = f"its attribute {changed[0]!r}" if changed else "something that it reads"
        raise _refuse(name, f"a call changes {what}. Pass state in, and return it.")
    return [first, second]


def _element(x: torch.Tensor) -> str:
    dtype = torch.float16 if x.dtype == torch.bfloat16 else x.dtype
    return c_text.element_type(torch.empty(0, dtype=dtype).numpy().dtype)


class _Body:
    """The wrapper's statements. A constant is a tensor that both runs have used."""

    def __init__(self, library: Library, run: _Run, earlier: _Run) -> None:
        self._library, self._parts = library, dict[int, str]()
        self._starts = {_storage(x): f"(char*)in{k}" for k, x in enumerate(run.inputs)}
        self._constant = {
            _storage(x) for x in (*earlier.outputs, *(x for call in earlier.calls for x in call.given))
        }
        self._constant -= {_storage(x) for call in earlier.calls for x in call.outputs} | set(
            map(_storage, earlier.inputs)
        )
        self.bytes = 0
        self.lines = [line for call in run.calls for line in self._call(call)]
        self.lines += (line for k, x in enumerate(run.outputs) for line in self._copy(f"out{k}", x))

    def _reserve(self, size: int) -> str:
        start, self.bytes = self.bytes, self.bytes + (size + 63) // 64 * 64
        return f"memory + {start}"

    def _address(self, given: torch.Tensor, used: torch.Tensor) -> str:
        key = _storage(given)
        if key in self._starts and used is given:
            return f"{self._starts[key]} + {given.storage_offset() * given.element_size()}"
        if key not in self._constant:
            raise _refuse(
                self._library.name, "it uses a tensor that is no input, and differs from call to call."
            )
        data = ctypes.string_at(used.data_ptr(), _devices.bytes_spanned(used))
        return self._library.add_data(np.frombuffer(data, np.uint8))

    def _call(self, call: Call) -> Iterator[str]:
        bases = ["0", self._reserve(call.plan.scratch_bytes), *map(self._address, call.given, call.inputs)]
        for x in call.outputs:
            bases.append(self._reserve(x.nbytes))
            self._starts[_storage(x)] = bases[-1]
        offsets = iter(call.plan.offsets)
        for step in call.segment.steps:
            if (key := id(step.built)) not in self._parts:
                job = step.built.job
                self._parts[key] = self._library.add_part(job, self._library.optimize(job))
            words = [
                f"{{.p = {bases[x]} + {next(offsets)}}}" if x else c_text.word(next(offsets))
                for x in step.bases
            ]
            arguments = f"(docc_word[]){{{', '.join(words)}}}"
            yield f"if (!status) status = docc_run({self._parts[key]}, {arguments}, 0, (int[]){{-1}});"

    def _copy(self, target: str, x: torch.Tensor) -> Iterator[str]:
        kind = _element(x)
        loops = "".join(f"for (int64_t i{d} = 0; i{d} < {n}; ++i{d}) " for d, n in enumerate(x.shape))
        offset = " + ".join(["0", *(f"i{d} * {step}" for d, step in enumerate(x.stride()))])
        yield f"if (!status) {loops}*{target}++ = ((const {kind}*)({self._address(x, x)}))[{offset}];"


def _input_names(model: Callable[..., Any], arguments: Any) -> Iterator[str]:
    args, kwargs = arguments
    known = inspect.signature(getattr(model, "forward", model)).parameters.values()
    names = [x.name for x in known if x.kind in (x.POSITIONAL_ONLY, x.POSITIONAL_OR_KEYWORD)]
    for name, value in (
        *zip(itertools.chain(names, itertools.repeat("input")), args, strict=False),
        *kwargs.items(),
    ):
        for path, leaf in _pytree.tree_leaves_with_path(value):
            if isinstance(leaf, torch.Tensor):
                yield name + _pytree.keystr(path)


def _checks(tensors: Mapping[str, tuple[str, torch.Tensor]]) -> Iterator[str]:
    for own, (name, x) in tensors.items():
        size = f"{x.nbytes}, {x.element_size()}, 0, 0"
        yield c_text.refusal(f"docc_bytes({own}, {size}) < 0", f"{name} is null or misaligned")
    for (a, (first, x)), (b, (second, y)) in itertools.combinations(tensors.items(), 2):
        if b.startswith("out"):
            yield c_text.refusal(
                f"docc_overlap({a}, {x.nbytes}, {b}, {y.nbytes})", f"{first} and {second} overlap"
            )


def export(
    model: Any,
    folder: str | os.PathLike[str],
    /,
    *args: Any,
    options: Mapping[str, Any] | None = None,
    cpu_level: str | None = None,
    c_name: str | None = None,
    **kwargs: Any,
) -> Exported:
    """Writes NAME.h and libNAME.so, for inference on tensors of these shapes. The library has the weights.

    NAME is by default that of the model's class, in lower case.
    """
    model = getattr(model, "_orig_mod", model)
    library = Library(
        getattr(model, "__name__", type(model).__name__.lower()) if c_name is None else c_name, cpu_level
    )
    name, arguments = library.name, (args, kwargs)
    is_module = isinstance(model, torch.nn.Module)
    state = [*model.parameters(), *model.buffers()] if is_module else []
    tensors = [x for x in (*state, *_pytree.tree_leaves(arguments)) if isinstance(x, torch.Tensor)]
    if any(x.device != _devices.CPU for x in tensors) or (options or {}).get("target") in GPU_TARGETS:
        raise ValueError("export writes code for CPUs. Move the model and its inputs there.")
    if any(getattr(x, mark, None) for x in tensors for mark in _DYNAMIC_MARKS):
        raise ValueError(
            f"{name} cannot be exported with dynamic sizes, but a tensor has been given to mark_dynamic or "
            "mark_unbacked. Export it once for each shape, on tensors without marks."
        )
    if any(x.is_complex() for x in tensors):
        raise _refuse(name, "complex tensors need PyTorch.")
    if is_module and any(
        x.training and (x._buffers or "Dropout" in type(x).__name__) for x in model.modules()
    ):
        raise ValueError(f"{name} is in training mode. Call its eval() first.")
    compiled = _backend.compile_apart(
        model, {"freeze": True, **(options or {}), "fallback": False}, exporting=True, fullgraph=True
    )
    earlier, run = _run_twice(name, model, compiled, arguments, state)
    body, fresh = _Body(library, run, earlier), c_text.Names([name])
    inputs = {
        f"in{k}": (fresh(x), y)
        for k, (x, y) in enumerate(zip(_input_names(model, arguments), run.inputs, strict=True))
    }
    outputs = {
        f"out{k}": (fresh(f"output{k}" if run.outputs[1:] else "output"), x)
        for k, x in enumerate(run.outputs)
    }

    def signature(*, is_public: bool) -> str:
        parts = [
            f"{'const~' * (own in inputs)}{_element(x)}*~{public if is_public else own}"
            for own, (public, x) in (inputs | outputs).items()
        ]
        return f"int {name}({', '.join(parts)})"

    notes = [
        f"  {public}: {str(x.dtype).removeprefix('torch.')}{list(x.shape)}"
        for public, x in (inputs | outputs).values()
    ]
    header = library.header(
        "",
        ["Tensors are dense and row-major. An output may overlap no other.", *notes],
        signature(is_public=True),
    )
    definition = [
        f"DOCC_PUBLIC {signature(is_public=False)} {{",
        *_checks(inputs | outputs),
        f"char* memory = docc_standalone_allocate({body.bytes});",
        'int status = memory ? 0 : docc_fail(DOCC_NO_MEMORY, "out of memory");',
        *body.lines,
        "docc_standalone_free(memory);",
        'return status < 0 ? docc_fail(DOCC_BAD_ARGUMENT, "a size is out of range") : status;\n}',
    ]
    return library.write(os.fspath(folder), header, "\n".join(definition))
