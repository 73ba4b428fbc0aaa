"""The backend behind `torch.compile(model, backend="docc")`."""

try:
    import torch._dynamo
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        'docc.torch needs PyTorch. Run pip install "docc-ng[torch]".', name="torch"
    ) from None

from docc.torch._backend import backend as _backend_function
from docc.torch._explain import explain
from docc.torch._export import export
from docc.torch._report import Report, report

__all__ = ["Report", "explain", "export", "report"]

# An installed docc is found through its entry point, and a bare checkout is not.
if "docc" not in torch._dynamo.list_backends(()):
    torch._dynamo.register_backend(_backend_function, name="docc")
