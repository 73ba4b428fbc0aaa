"""Trains ResNet-18 on images of 32 x 32."""

import time
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from docc.memory._compare import cifar


class Job(NamedTuple):
    folder: Path | None
    """Of CIFAR-10. None for random images."""
    batches: int
    batch_size: int


class Step(NamedTuple):
    loss: float
    seconds: float


def _layer(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            _layer(inputs, outputs, 3, outputs // inputs), nn.ReLU(), _layer(outputs, outputs, 3)
        )
        self.shortcut = nn.Identity() if inputs == outputs else _layer(inputs, outputs, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.path(x) + self.shortcut(x))


def resnet18() -> nn.Module:
    """With the one small first layer that is usual for such images."""
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10)]
    return nn.Sequential(_layer(3, 64, 3), nn.ReLU(), *map(_Residual, widths, widths[1:]), *head)


def train(job: Job, device: str) -> list[Step]:
    """The data stays in NumPy, so that only each batch of it is a tensor."""
    torch.manual_seed(0)
    images, labels = (
        cifar.read(job.folder) if job.folder else cifar.synthetic(job.batch_size * min(job.batches, 16))
    )
    model, steps = resnet18().to(device), []
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for number in range(job.batches):
        start, chosen = (
            time.perf_counter(),
            [(number * job.batch_size + i) % len(images) for i in range(job.batch_size)],
        )
        x, y = (torch.tensor(each[chosen], device=device) for each in (images, labels))
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x / 127.5 - 1), y)
        loss.backward()
        optimizer.step()
        steps.append(Step(loss.item(), time.perf_counter() - start))
    return steps
