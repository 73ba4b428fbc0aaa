"""What each CUTLASS kernel asks of the CUDA runtime, which here is recorder.cc.

The arrays are the emulator's, and the calls come through the same code as on a card.
"""

import ctypes
import json
import math
import os
import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch

import docc.gpu
import docc.torch
from docc import _core, kernels
from docc._jit.devices import drivers
from docc._target.vendors import VENDORS
from docc.kernels import _gemm
from docc.kernels._modes import MODES
from docc_testing.fixtures import emulated  # noqa: F401

PATH = str(Path(__file__).with_name("librecording.so"))
LIBRARY = ctypes.CDLL(PATH)
LIBRARY.docc_cuda_error.restype = ctypes.c_char_p
Listener = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_void_p))

# The bits of an element of each CUtensorMapDataType in use: u8, u16, f32, bf16 and packed 4-bit.
BITS = {0: 8, 1: 16, 7: 32, 9: 16, 13: 4}
MULTIPROCESSORS = {90: 132, 100: 148, 103: 160, 80: 108, 120: 170, 0: 0}
MOST_SHARED = 227 << 10
GROUP_FIELDS = "begin end shapes input weight output sfa sfb input_stride weight_stride output_stride scales"

# A kernel's constant memory has its argument after a header.
USAGE = subprocess.run(
    [os.environ["CUOBJDUMP"], "-res-usage", PATH], check=True, capture_output=True, text=True
).stdout
ARGUMENT_BYTES = {
    name: int(size) - (0x240 if "sm90" in name else 0x380)
    for name, size in re.findall(r"Function (\S+):\s.*CONSTANT\[0\]:(\d+)", USAGE)
}


class Instance(NamedTuple):
    name: str
    capability: int
    mode: str
    tile: tuple[int, int, int]
    cluster: int

    @property
    def block_rows(self):
        return self.tile[0] // (self.cluster if self.capability == 100 else 1)


def read_instance(path):
    family, mode, *numbers = re.search(
        r"Sm(\d+),\s*Config\{DOCC_(\w+), (\d+), (\d+), (\d+), (\d+)", path.read_text()
    ).groups()
    (mode,) = (name for name in MODES if name.endswith(mode.lower()))
    return Instance(path.stem, int(family), mode, tuple(map(int, numbers[:3])), int(numbers[3]))


INSTANCES = {path.stem: read_instance(path) for path in Path(__file__).with_name("instances").glob("*.cu")}


def of_kind(*kinds):
    chosen = [INSTANCES[name] for name in sorted(INSTANCES) if name.endswith(kinds)]
    return pytest.mark.parametrize("instance", chosen, ids=lambda each: each.name)


class Recorder:
    def __init__(self):
        self.status = {"descriptor": 0, "launch": 0}
        self._listener = Listener(self._hear)

    def start(self, capability):
        self.descriptors, self.launches = [], []
        LIBRARY.docc_cuda_record(self._listener, capability, MULTIPROCESSORS[capability])

    def _hear(self, text, arguments):
        event = json.loads(text)
        if event["kind"] == "descriptor":
            self.descriptors.append(event)
        elif "device_kernel" in event["name"]:
            size = ARGUMENT_BYTES[event["name"]]
            event["words"] = set(np.frombuffer(ctypes.string_at(arguments[0], size), np.uint64).tolist())
            self.launches.append(event)
        else:
            event["gemm"] = _gemm.Gemm.from_buffer_copy(
                ctypes.string_at(arguments[0], ctypes.sizeof(_gemm.Gemm))
            )
            event["groups"] = dict(
                zip(
                    GROUP_FIELDS.split(),
                    struct.unpack("12Q", ctypes.string_at(arguments[1], 96)),
                    strict=True,
                )
            )
            self.launches.append(event)
        return self.status[event["kind"]]


@pytest.fixture
def recorder():
    driver = drivers.get(VENDORS["cuda"])
    _core.use_cutlass(driver, PATH)
    yield Recorder()
    _core.use_cutlass(driver, "")


def address(array):
    return array._view.ctypes.data


def zeros(*shape, dtype=np.uint8, stream=0):
    return docc.gpu.to_device(np.zeros(shape, dtype), stream=stream)


def padded(shape, dtype):
    """A view whose strides all differ from those of a dense array."""
    return zeros(*shape[:-2], shape[-2] + 3, shape[-1] + 32, dtype=dtype)[..., 1:-2, 16:-16]


def operand(mode, *shape):
    if mode == "bf16":
        return padded(shape, np.uint16), None
    return padded((*shape[:-1], shape[-1] * MODES[mode].bits // 8), np.uint8), zeros(
        *MODES[mode].scale_shape(*shape)
    )


def assert_legal(recorder):
    """By the limits in the documentation of cuTensorMapEncodeTiled and of launches."""
    for d in recorder.descriptors:
        inner_bytes = d["box"][0] * BITS[d["type"]] // 8
        assert d["address"] % 16 == 0 and 1 <= len(d["extents"]) <= 5
        assert all(1 <= n <= 2**32 for n in d["extents"]) and all(1 <= n <= 256 for n in d["box"])
        assert all(step % 16 == 0 and step < 2**40 for step in d["strides"])
        assert inner_bytes % 16 == 0 and (not d["swizzle"] or inner_bytes <= 16 << d["swizzle"])
        assert set(d["steps"]) == {1} and d["interleave"] == d["fill"] == 0  # Zeros lie beyond the edges.
    for launch in recorder.launches:
        assert launch["shared"] <= min(launch["most_shared"], MOST_SHARED - 1024)
        assert math.prod(launch["block"]) <= 1024 and launch["block"][0] % 32 == 0
        assert min(launch["grid"]) >= 1 and max(launch["grid"][1:]) <= 65535
        assert all(n % size == 0 for n, size in zip(launch["grid"], launch["cluster"], strict=True))


def main_launch(recorder, instance):
    assert_legal(recorder)
    launch = recorder.launches[-1]
    assert f"{instance.name}_types" in launch["name"]
    assert launch["cluster"] == [instance.cluster, 1, 1]
    # At least three stages of both operands.
    columns = instance.tile[1] * instance.block_rows // instance.tile[0]
    assert (
        launch["shared"]
        >= 3 * (instance.block_rows + columns) * instance.tile[2] * MODES[instance.mode].bits // 8
    )
    return launch


def descriptor(recorder, array):
    found = [each for each in recorder.descriptors if each["address"] == address(array)]
    assert found and all(each == found[0] for each in found)
    return found[0]


def assert_describes(d, array, bits):
    count, rows, length = (1, *array.shape)[-3:]
    assert BITS[d["type"]] == bits
    assert d["extents"] == [length * array.dtype.itemsize * 8 // bits, rows, count]
    for extent, got, want in zip((rows, count), d["strides"], array._view.strides[-2::-1], strict=False):
        assert extent == 1 or got == want


def assert_covers(d, scales):
    """The tiles of scales are reached once each: along k, then along the rows, then by matrix."""
    count, rows, columns = (1, *scales.shape)[-3:]
    axes = zip(d["extents"], [BITS[d["type"]] // 8, *d["strides"]], strict=True)
    want = [(256, 2), (columns // 4, 512), (rows // 128, 128 * columns), (count, rows * columns)]
    assert sorted(axis for axis in axes if axis[0] > 1) == sorted(axis for axis in want if axis[0] > 1)


def assert_grid(launch, instance, count, m, n):
    down = math.ceil(m / instance.block_rows / instance.cluster) * instance.cluster
    blocks = count * down * math.ceil(n / instance.tile[1])
    assert math.prod(launch["grid"]) == (blocks if instance.capability == 100 else min(blocks, 132))


@of_kind("small", "large")
def test_dense_and_batched(recorder, instance):
    mode, small = (
        instance.mode,
        [((), 1, 8, 32), ((), 63, 4104, 160), ((3,), 37, 72, 544), ((), 300, 264, 96)],
    )
    for stack, m, n, k in (
        small if "small" in instance.name else [((), 1025, 2056, 96), ((5,), 513, 776, 288)]
    ):
        (a, sfa), (b, sfb) = operand(mode, *stack, m, k), operand(mode, *stack, n, k)
        output, bias, alpha = (
            padded((*stack, m, n), np.uint16),
            zeros(*stack, n, dtype="H"),
            zeros(*stack, dtype="f"),
        )
        recorder.start(instance.capability)
        (kernels.batch_gemm if stack else kernels.dense_gemm)(a, b, sfa, sfb, output, bias, alpha, mode=mode)
        launch, bits = main_launch(recorder, instance), MODES[mode].bits
        assert len(recorder.launches) == 1 and {address(bias), address(alpha)} <= launch["words"]
        assert_grid(launch, instance, math.prod(stack), m, n)
        for array, width in ((a, bits), (b, bits), (output, 16)):
            assert_describes(descriptor(recorder, array), array, width)
        assert descriptor(recorder, a)["box"][:2] == [1024 // bits, instance.block_rows]
        for scales in (sfa, sfb) if sfa else ():
            assert_covers(descriptor(recorder, scales), scales)


@of_kind("grouped")
@pytest.mark.parametrize(("most", "rows"), [(None, 1), (None, 333), (70, 350), (128, 640)])
def test_grouped_kernels_get_their_sizes_on_the_device(recorder, instance, most, rows):
    mode, experts, n, k = instance.mode, 5, 136, 160
    (a, sfa), (b, sfb) = operand(mode, rows, k), operand(mode, experts, n, k)
    output, bias, sizes = (
        padded((rows, n), "H"),
        zeros(experts, n, dtype="H"),
        zeros(experts if most else rows, dtype="i"),
    )
    operator = kernels.group_masked_gemm if most else kernels.group_contiguous_gemm
    recorder.start(instance.capability)
    with docc.gpu.count() as counters:
        operator(a, b, sfa, sfb, sizes, output, bias, mode=mode)
    assert counters.synchronizations == counters.copies_to_host == counters.launches == 0
    launch, (describe, *gather, _) = main_launch(recorder, instance), recorder.launches
    assert math.prod(launch["grid"]) == MULTIPROCESSORS[instance.capability]
    p, groups, copies_scales = describe["gemm"], describe["groups"], bool(sfa) and most != 128
    assert (p.groups, p.m, p.n, p.k, p.rows, p.input.data) == (
        experts,
        most or rows,
        n,
        k,
        address(sizes),
        address(a),
    )
    assert describe["grid"] == [1, 1, 1] and bool(groups["scales"]) == copies_scales
    assert [each["grid"][0] for each in gather] == [math.ceil(rows / 8)] * (copies_scales or not most)
    # CUTLASS reads the arrays that the first kernel fills, and no two of those overlap.
    used = {name: at for name, at in groups.items() if at and name not in ("begin", "end", "scales")}
    assert len(used) == (9 if sfa else 7) and {*used.values(), address(bias)} <= launch["words"]
    assert np.diff(sorted(filter(None, groups.values()))).min() >= 12 * experts
    # The device fills in the addresses, extents and strides of these descriptors.
    bits = MODES[mode].bits
    assert (bits, [1024 // bits, instance.block_rows]) in [
        (BITS[d["type"]], d["box"][:2]) for d in recorder.descriptors
    ]


@of_kind("to_f32")
def test_the_compiler_sends_bf16_products_here(recorder, instance):
    x, weight = torch.ones(3, 50, 72, dtype=torch.bfloat16), torch.ones(3, 264, 72, dtype=torch.bfloat16)
    torch._dynamo.reset()
    compiled = torch.compile(lambda a, b: a @ b.mT, backend="docc", options={"target": "cuda"}, dynamic=False)
    recorder.start(instance.capability)
    with docc.gpu.count() as counters:
        compiled(x, weight)
    assert counters.library_products == 0
    assert_grid(main_launch(recorder, instance), instance, 3, 50, 264)
    assert {(BITS[d["type"]], *d["extents"], *d["strides"]) for d in recorder.descriptors} == {
        (16, 72, 50, 3, 144, 144 * 50),
        (16, 72, 264, 3, 144, 144 * 264),
        (32, 264, 50, 3, 4 * 264, 4 * 264 * 50),
    }
    # What is not aligned goes to cuBLAS.
    assert (compiled(x[..., :71].clone(), weight[..., :71].clone()) == 71).all() and len(
        recorder.launches
    ) == 1


@of_kind("small")
def test_empty_shapes_launch_no_cutlass_kernel(recorder, instance):
    mode = instance.mode
    recorder.start(instance.capability)
    for experts, m, n, k in [(2, 0, 8, 32), (2, 4, 0, 32), (0, 0, 8, 32), (2, 4, 8, 0)]:
        (a, sfa), (b, sfb), (c, sfc) = (
            operand(mode, *shape, k) for shape in ((experts, m), (experts, n), (m,))
        )
        output, counts = docc.gpu.to_device(np.ones((experts, m, n), "H")), zeros(experts, dtype="i")
        kernels.group_masked_gemm(a, b, sfa, sfb, counts, output, mode=mode)
        kernels.group_contiguous_gemm(c, b, sfc, sfb, zeros(m, dtype="i"), zeros(m, n, dtype="H"), mode=mode)
        assert not kernels.batch_gemm(a, b, sfa, sfb, output, mode=mode).get().any()
    assert not recorder.launches


def small_product(mode="bf16"):
    (a, sfa), (b, sfb) = operand(mode, 4, 32), operand(mode, 8, 32)
    return a, b, sfa, sfb, zeros(4, 8, dtype="H")


@pytest.mark.parametrize(
    ("capability", "mode", "has_kernel"),
    [
        (103, "w4a4-nvfp4", True),
        (90, "w8a8-mxfp8", False),
        (80, "bf16", False),
        (120, "bf16", False),
        (0, "bf16", False),
    ],
)
def test_other_devices_get_the_portable_kernel(recorder, capability, mode, has_kernel):
    recorder.start(capability)
    with docc.gpu.count() as counters:
        kernels.dense_gemm(*small_product(mode), mode=mode)
    assert (len(recorder.launches), counters.launches) == (has_kernel, not has_kernel)


def test_a_failed_launch_is_an_error(recorder):
    recorder.start(100)
    recorder.status["launch"] = 1
    with pytest.raises(RuntimeError, match="CUTLASS"):
        kernels.dense_gemm(*small_product(), mode="bf16")


def described(**changes):
    p = _gemm.Gemm(
        _gemm.CONTIGUOUS,
        3,
        2,
        4,
        8,
        32,
        (256, 0, 16),
        (512, 128, 16),
        (1024, 0, 16),
        (2048, 0),
        (4096, 128),
        8192,
        output_bytes=2,
    )
    for name, value in changes.items():
        setattr(p, name, value)
    return ctypes.byref(p)


def test_the_c_abi_plans_and_uses_the_callers_stream_and_workspace(recorder):
    name, size, workspace = ctypes.c_char_p(), ctypes.c_long(), ctypes.c_void_p(1 << 40)
    recorder.start(100)
    assert LIBRARY.docc_cuda_gemm_plan(described(), ctypes.byref(name), ctypes.byref(size)) == 0
    assert name.value == b"sm100_nvfp4_grouped" and not recorder.launches
    assert LIBRARY.docc_cuda_gemm(described(), workspace, ctypes.c_long(size.value - 1), None) == 2
    assert LIBRARY.docc_cuda_gemm(described(), workspace, size, ctypes.c_void_p(77)) == 0
    assert [each["stream"] for each in recorder.launches] == [77] * 3
    assert all(0 <= at - workspace.value < size.value for at in recorder.launches[0]["groups"].values())


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("form", 3),
        ("mode", -1),
        ("n", 12),
        ("k", 48),
        ("input", (264, 0, 16)),
        ("weight", (512, 0, 16)),
        ("output", (1024, 0, 0)),
        ("sfa", (0, 0)),
        ("sfb", (4096, 8)),
        ("rows", 0),
        ("bias", 3),
        ("output_bytes", 1),
    ],
)
def test_the_c_abi_names_a_bad_field(recorder, field, value):
    recorder.start(100)
    assert LIBRARY.docc_cuda_gemm(described(**{field: value}), None, 0, None) == 2
    assert LIBRARY.docc_cuda_error().decode().startswith(field) and not recorder.launches
