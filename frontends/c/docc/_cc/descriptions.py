"""Describes a region to the runtime, as the C data that compiler/runtime/program/abi.h declares."""

import ast
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from docc import _core
from docc._cc.arguments import Settings
from docc._jit.compile.build import Job
from docc._jit.toolchain import _layout
from docc._target import cpu


def _string(content: str | bytes) -> str:
    data = os.fsencode(content)
    return '"' + "".join(chr(x) if 32 <= x < 127 and x not in b'"\\?' else f"\\{x:03o}" for x in data) + '"'


def _start(members: dict[str, Any]) -> str:
    """Of a JSON object that the runtime completes."""
    return _string(json.dumps(members)[:-1])


def _struct(*fields: object) -> str:
    return f"{{{', '.join(str(int(x) if isinstance(x, bool) else x) for x in fields)}}}"


def _list(type_name: str, items: Iterable[str]) -> str:
    return f"({type_name} const[]){_struct(*items, '{0}' if type_name.startswith('docc') else 0)}"


def _offload(job: Job, c_text: str, settings: Settings) -> str:
    from docc._jit.devices import drivers, emulator, kernels, search
    from docc._target.vendors import VENDORS, warp_width

    vendor = VENDORS[job.options.target]
    if (architecture := vendor.named_architecture()) is None:
        driver = drivers.get(vendor)
        architecture = driver.architecture(driver.current_device())
    literal = c_text.rpartition("const char docc_kernels[] =")[2].rpartition('";')[0]
    binary = Path(
        kernels.build(vendor, job.name, ast.literal_eval(f'({literal}")'), architecture)
    ).read_bytes()
    found = [emulator.LIBRARY] if emulator.is_chosen() else search.drivers(vendor)
    blas = found if emulator.is_chosen() else search.blas(vendor, os.path.realpath(found[0])) or vendor.blas
    libraries = (_list("const char*", map(_string, each)) for each in (found, blas))
    flags = (warp_width(architecture), settings.waits_for_launches, settings.keeps_copies)
    return (
        f"&(docc_offload){_struct(_string(vendor.target), *libraries, _string(binary), len(binary), *flags)}"
    )


def _timing(job: Job, regions: list[_core.Region]) -> str:
    from docc._tools.profile import probes, profile

    texts = []
    for each in (probes.describe(job, region) for region in (None, *regions)):
        details = "".join(
            f", {json.dumps({key: value})[1:-1]}" for key, value in profile.event_details(each).items()
        )
        texts.append(_struct(_start(profile.unmeasured(each)), _start(profile.event(each)), _string(details)))
    level, is_threaded = _string(json.dumps(cpu.host().level)), job.options.target == "openmp"
    return (
        f"&(docc_timing){_struct(_start(profile.FILE_HEAD), level, is_threaded, _list('docc_timed', texts))}"
    )


def _capturing(job: Job, regions: list[_core.Region]) -> str:
    from docc._tools.capture import record
    from docc._tools.capture.fields import Field
    from docc._tools.profile import probes

    texts = []
    for number, region in enumerate(regions):
        fields = []
        for each in (Field(*x) for x in region.fields()):
            is_array = each.kind == "array"
            names = (
                _string(_layout.stem_for(each.name)),
                _string(each.dtype.str if is_array else each.word_dtype),
            )
            fields.append(_struct(*names, is_array, each.rank, each.dtype.itemsize, each.is_written))
        head = record.entry_head(number, region, probes.describe(job, region))
        texts.append(_struct(_start(head), _list("docc_field", fields)))
    fields_text = (
        _start(record.index_head(job)),
        _string(_layout.stem_for(job.name)),
        _list("docc_captured", texts),
    )
    return f"&(docc_capturing){_struct(*fields_text)}"


def text(name: str, job: Job, optimized: _core.Module, c_text: str, settings: Settings) -> str:
    """It defines `<name>_region`."""
    options, regions = job.options, _core.regions(optimized) if job.options.has_probes else []
    assert job.origin is not None
    fields = _struct(
        _string(f"{job.origin.filename}:{job.origin.line}"),
        cpu.LEVELS.index(cpu.host().level),
        f"{name}_lifted",
        _offload(job, c_text, settings) if options.on_gpu else 0,
        _timing(job, regions) if options.instrumentation_mode else 0,
        _capturing(job, regions) if options.capture_args else 0,
    )
    return f"docc_entry_type {name}_lifted;\nstatic docc_region {name}_region = {fields};"
