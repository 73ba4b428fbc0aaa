"""Runs a user's step under fake tensors, and leaves their objects as they were."""

import collections
import contextlib
import copy
import gc
import os
import threading
import traceback
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any, NamedTuple

import torch
from torch._subclasses import fake_tensor
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.optim.optimizer import register_optimizer_step_pre_hook
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from docc.memory._recorder import Recorder, tensors
from docc.memory._snapshot import Snapshot
from docc.memory._trace import Event

aten = torch.ops.aten


def _users_line() -> str:
    own = tuple(os.path.dirname(path) + os.sep for path in (__file__, torch.__file__))
    frame = next(each for each in reversed(traceback.extract_stack()) if not each.filename.startswith(own))
    return f"{frame.filename}:{frame.lineno}"


class _FakeRecorder(Recorder):
    def __init__(self, mode: Any, doubts: dict[str, None]) -> None:
        super().__init__()
        self._mode, self._doubts = mode, doubts
        self._fakes: dict[int, tuple[Any, Any]] = {}
        self._overflow_flags: set[int] = set()

    def fake(self, x: Any) -> Any:
        """One for all uses of a real tensor, so that its views are seen to share its memory."""
        if isinstance(x, FakeTensor) or not isinstance(x, torch.Tensor):
            return x
        if id(x) not in self._fakes:
            self._fakes[id(x)] = x, self._mode.from_tensor(x, static_shapes=True)
        return self._fakes[id(x)][1]

    def weight_count(self) -> int:
        return sum(x.numel() for x, _ in self._fakes.values() if isinstance(x, torch.nn.Parameter))

    def leaves_fakes_behind(self) -> bool:
        self._fakes.clear()
        if self._alive:
            gc.collect()
        return bool(self._alive)

    def _invent(self, x: Any) -> float | int | bool:
        """A float is nearly always a loss that is logged. On an overflow, GradScaler would skip a step."""
        if x.is_floating_point():
            return 0.0 if x.untyped_storage()._cdata in self._overflow_flags else 1.0
        value = False if x.dtype == torch.bool else 1
        self._doubts[f"{_users_line()} reads a tensor's value, and got {value}."] = None
        return value

    def run(self, function: Any, args: Any, kwargs: Any) -> Any:
        if function is not aten.lift_fresh.default:
            args, kwargs = tree_map(self.fake, (args, kwargs))
            self.see((args, kwargs))
        if function is aten._amp_foreach_non_finite_check_and_unscale_.default:
            self._overflow_flags.add(args[1].untyped_storage()._cdata)
        try:
            return function(*args, **kwargs)
        except (fake_tensor.DataDependentOutputException, fake_tensor.DynamicOutputShapeException):
            if function is aten._local_scalar_dense.default:
                return self._invent(args[0])
            raise ValueError(
                f"{_users_line()} needs the data of a tensor for {function}, and a fake one has none. "
                "Trace.from_torch(step, *args).pipeline() really runs the step."
            ) from None


class _Keeper(TorchFunctionMode):  # type: ignore[misc]
    """Sets aside the gradients and states that the step meets, and has `undo` put them back."""

    def __init__(self, undo: contextlib.ExitStack) -> None:
        super().__init__()
        self._undo, self._thread = undo, threading.get_ident()
        self._snapshot = Snapshot(undo, self._visit)
        self.modules: dict[int, Any] = {}
        self.idle_optimizers: dict[int, Any] = {}
        self._stepped: set[int] = set()
        undo.callback(torch.nn.modules.module.register_module_forward_pre_hook(self._enter_module).remove)
        undo.callback(register_optimizer_step_pre_hook(self._enter_optimizer).remove)

    def keep(self, value: Any) -> None:
        self._snapshot.keep(value)

    def _visit(self, x: Any) -> bool:
        if isinstance(x, torch.optim.Optimizer):
            self.idle_optimizers[id(x)] = x
        if not isinstance(x, torch.Tensor):
            return True
        if not isinstance(x, FakeTensor) and x.requires_grad and x.is_leaf:
            self._undo.callback(setattr, x, "grad", x.grad)
            x.grad = None
        return False

    def _enter_module(self, module: Any, _args: Any) -> None:
        if threading.get_ident() == self._thread:
            self.keep(self.modules.setdefault(id(module), module))

    def _enter_optimizer(self, optimizer: Any, *_: Any) -> None:
        """With a new state, the count of steps is a constant that fake tensors know."""
        if threading.get_ident() == self._thread and id(optimizer) not in self._stepped:
            self.keep(optimizer)
            self._stepped.add(id(self.idle_optimizers.pop(id(optimizer), optimizer)))
            self._undo.callback(setattr, optimizer, "state", optimizer.state)
            optimizer.state = collections.defaultdict(dict)

    def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        for x in tensors((args, kwargs)):
            if not isinstance(x, FakeTensor):
                self.keep(x)
        if function == torch.Tensor.data.__set__ and not isinstance(args[0], FakeTensor):
            return None
        return function(*args, **(kwargs or {}))


class Recording(NamedTuple):
    events: list[Event]
    weight_count: int
    doubts: list[str]


def _map_tensors(function: Callable[[Any], Any], tree: Any) -> Any:
    """Also within mappings that PyTorch does not know, such as a tokenizer's result."""

    def on_leaf(x: Any) -> Any:
        if isinstance(x, MutableMapping):
            other = copy.copy(x)
            other.update(_map_tensors(function, dict(x)))
            return other
        is_data = isinstance(x, torch.Tensor) and x.ndim and not isinstance(x, torch.nn.Parameter)
        return function(x) if is_data else x

    return tree_map(on_leaf, tree)


def first_length(args: Sequence[Any]) -> int | None:
    lengths: list[int] = []
    _map_tensors(lambda x: lengths.append(len(x)), args)
    return lengths[0] if lengths and lengths[0] else None


def resized(args: Sequence[Any], length: int | None, batch: int | None) -> Any:
    def resize(x: Any) -> Any:
        if len(x) != length:
            return x
        is_last = x.ndim == 4 and not x.is_contiguous() and x.is_contiguous(memory_format=torch.channels_last)
        layout = torch.channels_last if is_last else torch.contiguous_format
        like = {"dtype": x.dtype, "device": x.device, "requires_grad": x.requires_grad}
        return torch.empty((batch, *x.shape[1:]), memory_format=layout, **like)

    return _map_tensors(resize, args)


def _run(
    step: Callable[..., Any], args: Sequence[Any], calls: int, keeper: _Keeper, recorder: _FakeRecorder
) -> None:
    """The first call does not count, as it makes the optimizer's state."""
    recorder.see([*map(recorder.fake, tensors(args))])
    with keeper, recorder:
        for call in range(calls):
            step(*args)
            if call == 0:
                recorder.restart()
    for module in (*keeper.modules.values(), *(x for x in args if isinstance(x, torch.nn.Module))):
        recorder.see([*map(recorder.fake, (*module.parameters(), *module.buffers()))])


def record(
    step: Callable[..., Any], args: Sequence[Any], make_args: Callable[[], Any], calls: int
) -> Recording:
    """`make_args` gives what the step gets in place of `args`."""
    own = next((x.fake_mode for x in tensors(args) if isinstance(x, FakeTensor)), None)
    mode, doubts = own or FakeTensorMode(allow_non_fake_inputs=True), dict[str, None]()
    recorder = _FakeRecorder(mode, doubts)
    # What oneDNN saves for the backward pass has no size under fake tensors.
    with contextlib.ExitStack() as undo, torch.compiler.set_stance("force_eager"):
        undo.callback(setattr, torch.backends.mkldnn, "enabled", torch.backends.mkldnn.enabled)
        torch.backends.mkldnn.enabled = False
        (keeper := _Keeper(undo)).keep((step, args))
        with mode:
            _run(step, make_args(), calls, keeper, recorder)
        events, weight_count = recorder.events(), recorder.weight_count()
        for optimizer in keeper.idle_optimizers.values():
            if any(
                isinstance(p.grad, FakeTensor) for group in optimizer.param_groups for p in group["params"]
            ):
                doubts[f"{type(optimizer).__name__} made no step in {calls} calls. Pass more as calls=."] = (
                    None
                )
    del keeper
    if not own and recorder.leaves_fakes_behind():
        doubts["The step has stored fake tensors where they could not be taken back."] = None
    recorder.close()
    return Recording(events, weight_count, list(doubts))
