"""The tests. Each raises if it fails."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from docc._jit.devices import drivers, emulator
from docc._target.vendors import VENDORS
from docc.gpu._trial import libraries, programs
from docc.gpu._trial.libraries import Library, assert_close
from docc.memory import Runtime
from docc.python import native

# With each kind of array go other options, so that all shapes of kernel get their turn.
_SETTINGS: dict[str, tuple[Callable[[str], Library], dict[str, Any]]] = {
    "NumPy": (libraries.numpy, {}),
    "DeviceArray": (libraries.own, {"gpu.lanes": 256, "gpu.min_work": 0, "gpu.library_products": False}),
    "CuPy": (libraries.cupy, {}),
    "PyTorch": (libraries.torch, {"gpu.lanes": 1}),
}


def _outcome(function: Callable[..., Any], given: tuple[Any, ...], library: Library) -> Any:
    there = library.there(given)
    try:
        result = function(*there)
    except IndexError as error:
        return str(error)
    return library.here(result), library.here(there)


def program(name: str, kind: str, target: str) -> None:
    (make, options), function = _SETTINGS[kind], programs.PROGRAMS[name][0]
    library, compiled = make(target), native(function, target=target, **options)
    for n in (45,) if emulator.is_chosen() else (45, 700):
        want = _outcome(function, programs.arguments(name, n), libraries.numpy(target))
        got = _outcome(compiled, programs.arguments(name, n), library)
        np.testing.assert_equal(got, want) if isinstance(want, str) else assert_close(got, want)


def _product(a: Any, b: Any) -> Any:
    return a @ b


def precision(name: str, target: str) -> None:
    """With the vendor's int8 product and with ours, a GPU gives the bits that the CPU gives."""
    n, library = 44 if emulator.is_chosen() else 700, libraries.own(target)
    given = tuple(np.random.default_rng(0).standard_normal((2, 2, n, n)))
    want = native(_product, target="sequential", contraction_precision=name)(*given)
    for uses_library in (True, False):
        options = {"contraction_precision": name, "gpu.library_products": uses_library}
        got = native(_product, target=target, **options)(*library.there(given))
        np.testing.assert_array_equal(library.here(got), want)


def _torch_device(target: str) -> str:
    """On the emulator, tensors are on the CPU. Otherwise it raises unless PyTorch has a GPU."""
    if emulator.is_chosen():
        return "cpu"
    libraries.torch(target)
    return "cuda"


def bfloat16(target: str) -> None:
    """The first product suits the CUTLASS kernels, and the others the vendor's library."""
    torch, device = libraries.load("torch"), _torch_device(target)

    def products(a: Any, b: Any) -> Any:
        return a @ b.T, a.T @ b, a[:, :71] @ b[:, :71].T

    given = torch.randint(-1, 2, (2, 136, 72), device=device).bfloat16().unbind()
    backend = libraries.load("docc.torch._backend").backend
    got = torch.compile(products, backend=backend, options={"target": target})(*given)
    torch.testing.assert_close(got, products(*given), rtol=0, atol=0)


def pool(target: str) -> None:
    """Blocks keep their contents while the pages around them move."""
    driver, size = drivers.get(VENDORS[target]), 9 << 20
    data = np.random.default_rng(0).integers(256, size=2 * size, dtype=np.uint8)
    with Runtime(target, 6 * size) as runtime:
        for _ in range(3):
            blocks = [runtime.malloc(size) for _ in range(5)]
            for block in blocks[::2]:
                runtime.free(block)
            driver.upload(0, 0, blocks[1].addr, data.ctypes.data, size)
            grown, got = runtime.realloc(blocks[1], 2 * size), np.zeros_like(data)
            driver.upload(0, 0, grown.addr + size, data[size:].ctypes.data, size)
            driver.download(0, 0, got.ctypes.data, grown.addr, 2 * size)
            np.testing.assert_array_equal(got, data)
            runtime.free(grown)
            runtime.free(blocks[3])
            runtime.trim()


def _halved(x: Any) -> Any:
    return x[::-1] / 2


def streams(kind: str, target: str) -> None:
    """The input is still being computed, on a stream of its own, when the call is made."""
    library, compiled = _SETTINGS[kind][0](target), native(_halved, target=target)
    x = library.upload(np.ones(1 << 24))
    compiled(x)
    library.wait()
    if kind == "CuPy":
        stream = libraries.load("cupy").cuda.Stream(non_blocking=True)
    else:
        stream = libraries.load("torch").cuda.stream(libraries.load("torch").cuda.Stream())
    with stream:
        for _ in range(200):
            x += 1
        assert_close(library.download(compiled(x) + 1), np.full(1 << 24, 101.5))


def model(kind: str, target: str) -> None:
    """A training step."""
    torch = libraries.load("torch")
    device, nn = _torch_device(target), torch.nn
    backend = libraries.load("docc.torch")
    if device == "cuda":
        torch.backends.cudnn.allow_tf32 = False
    torch.manual_seed(0)
    if kind == "CNN":
        layers = [
            nn.Conv2d(3, 8, 3, bias=False),
            nn.BatchNorm2d(8),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(8, 6, 3, 2),
        ]
        x = torch.randn(4, 3, 14, 14, device=device)
    else:
        layers = [nn.Embedding(20, 16), nn.TransformerEncoderLayer(16, 2, 24, 0, "gelu", batch_first=True)]
        x = torch.randint(20, (4, 9), device=device)
    plain, outcomes = nn.Sequential(*layers).to(device), list[Any]()
    for forward in (torch.compile(plain, backend="docc", options={"target": target}), plain):
        with backend.report() as report:
            y = forward(x)
            gradients = torch.autograd.grad(y.sin().sum(), list(plain.parameters()))
        if not outcomes and not report.native:
            raise AssertionError("docc ran no kernel")
        outcomes.append(torch.cat([each.detach().flatten() for each in (y, *gradients)]).cpu().numpy())
    assert_close(*outcomes)


def all_of() -> dict[str, Callable[[str], None]]:
    """Each takes the target."""
    found: dict[str, Callable[[str], None]] = {}
    found |= {f"training a {kind}": functools.partial(model, kind) for kind in ("CNN", "transformer")}
    found |= {f"streams of {kind}": functools.partial(streams, kind) for kind in ("CuPy", "PyTorch")}
    found |= {
        f"products in {name}": functools.partial(precision, name) for name in ("int8", "ozaki1", "ozaki2")
    }
    found |= {"products in bfloat16": bfloat16, "the memory pool": pool}
    for kind in _SETTINGS:
        found |= {f"{name} on {kind}": functools.partial(program, name, kind) for name in programs.PROGRAMS}
    return found
