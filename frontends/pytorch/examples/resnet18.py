"""Runs a pretrained ResNet-18 through docc, checks it against eager mode, and times both.

It needs `pip install huggingface-hub safetensors`, and downloads 47 MB of weights.
"""

import timeit

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

import docc.torch


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride != 1:
            self.downsample = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
            )

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn1(self.conv1(x)).relu()
        return (self.bn2(self.conv2(y)) + self.downsample(x)).relu()


class ResNet18(nn.Module):
    def __init__(self, width: int = 64, classes: int = 1000) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, width, 7, 2, 3, bias=False), nn.BatchNorm2d(width)
        self.layer1 = nn.Sequential(Block(width, width, 1), Block(width, width, 1))
        self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(n // 2, n, 2), Block(n, n, 1)) for n in (2 * width, 4 * width, 8 * width)
        )
        self.fc = nn.Linear(8 * width, classes)

    def forward(self, x: Tensor) -> Tensor:
        x = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1)
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


def pretrained() -> ResNet18:
    model = ResNet18()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    model.eval()
    return model


def main() -> None:
    model, image = pretrained(), torch.randn(1, 3, 224, 224)
    compiled = torch.compile(model, backend="docc", options={"freeze": True})
    with torch.no_grad():
        want = model(image)
        torch.testing.assert_close(compiled(image), want, rtol=0, atol=1e-4 * float(want.abs().max()))
        with docc.torch.report() as report:
            compiled(image)
        print(report)
        for name, function in (("eager", model), ("docc", compiled)):
            seconds = min(timeit.repeat(lambda f=function: f(image), number=1, repeat=20))  # type: ignore[misc]
            print(f"{name}: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
