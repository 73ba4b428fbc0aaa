"""The models, with their published weights, and their inputs."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from examples import resnet18


class _FirstOutput(nn.Module):
    def __init__(self, kind: str, name: str, **options: object) -> None:
        import transformers

        super().__init__()
        self.model = getattr(transformers, kind).from_pretrained(name, **options)

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x)[0]


def _images(batch: int) -> Tensor:
    return torch.randn(batch, 3, 224, 224)


def _tokens() -> Tensor:
    return torch.randint(1000, 20000, (1, 128))


TRAINING = "resnet18-training"
"""The forward and backward passes of a batch."""

ROWS: dict[str, Callable[[], tuple[nn.Module, Tensor]]] = {
    "resnet18": lambda: (resnet18.pretrained(), _images(1)),
    "resnet18-batch8": lambda: (resnet18.pretrained(), _images(8)),
    "minilm": lambda: (_FirstOutput("AutoModel", "sentence-transformers/all-MiniLM-L6-v2"), _tokens()),
    "distilgpt2": lambda: (
        _FirstOutput("AutoModelForCausalLM", "distilbert/distilgpt2", use_cache=False),
        _tokens(),
    ),
    "vit": lambda: (
        _FirstOutput("AutoModelForImageClassification", "google/vit-base-patch16-224"),
        _images(1),
    ),
    "resnet50": lambda: (_FirstOutput("AutoModelForImageClassification", "microsoft/resnet-50"), _images(1)),
    TRAINING: lambda: (resnet18.pretrained(), _images(8)),
}
