"""One contender on one model, in a process of its own."""

import os
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import torch
import torch._inductor.config

import docc.torch  # noqa: F401
from tools.bench.models.rows import ROWS, TRAINING
from tools.bench.peak_memory import status_bytes
from tools.bench.timing import wait_until_idle

_TURN_SECONDS = 0.4


def _openvino(model: Any, x: Any) -> Callable[..., Any]:
    import openvino

    converted = openvino.convert_model(model, example_input=x, input=[list(x.shape)])
    request = openvino.compile_model(
        converted, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    ).create_infer_request()
    return lambda given: torch.from_numpy(
        request.infer([given.numpy()], share_inputs=True, share_outputs=True)[0]
    )


CONTENDERS: dict[str, Callable[[Any, Any], Callable[..., Any]]] = {
    "eager": lambda model, _: model,
    "inductor": lambda model, _: torch.compile(model),
    "inductor-frozen": lambda model, _: torch.compile(model, options={"freezing": True}),
    "openvino": _openvino,
    "docc": lambda model, _: torch.compile(model, backend="docc"),
    "docc-frozen": lambda model, _: torch.compile(model, backend="docc", options={"freeze": True}),
}
TRAINERS = ("eager", "inductor", "docc")


def serve(row: str, name: str, cache: str, parent: Connection) -> None:
    """Sends the seconds and the result of the first call, and then those of a turn for each request."""
    os.environ.update(DOCC_TMP=f"{cache}/docc", TORCHINDUCTOR_CACHE_DIR=f"{cache}/inductor")
    torch._inductor.config.freezing = name == "inductor-frozen"  # Dynamo reads it too.
    torch.manual_seed(0)
    model, x = ROWS[row]()
    for parameter in model.parameters():  # Those in a mapped file cannot be frozen.
        parameter.data = parameter.data.clone()
    model.train(row == TRAINING)
    torch.set_grad_enabled(row == TRAINING)

    def call(forward: Callable[..., Any]) -> Any:
        if row != TRAINING:
            return forward(x)
        model.zero_grad()
        torch.nn.functional.cross_entropy(forward(x), torch.arange(len(x))).backward()
        return model.fc.weight.grad

    start = time.perf_counter()
    forward = CONTENDERS[name](model, x)
    result = call(forward)
    seconds = time.perf_counter() - start
    while True:
        peak_bytes = status_bytes("VmHWM")  # getrusage would count the parent's peak too.
        wait_until_idle()
        parent.send((seconds, peak_bytes))
        parent.send_bytes(result.numpy().ravel())  # Pickling would copy it, and so raise the peak.
        parent.recv()
        times: list[float] = []
        while len(times) < 2 or sum(times) < _TURN_SECONDS:
            del result
            start = time.perf_counter()
            result = call(forward)
            times.append(time.perf_counter() - start)
        seconds = min(times)
