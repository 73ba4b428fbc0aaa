"""Small versions of real architectures, with random weights."""

import copy

import pytest
import torch
import transformers
from torch import nn

import docc.torch
from examples.resnet18 import ResNet18
from frontends.pytorch.tests.helpers import assert_close, check

_ENCODER = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}


@pytest.fixture(autouse=True)
def _fresh():
    torch.manual_seed(0)
    torch._dynamo.reset()


def gpt2():
    config = transformers.GPT2Config(
        vocab_size=99,
        n_embd=32,
        n_layer=2,
        n_head=2,
        bos_token_id=0,
        eos_token_id=None,
        initializer_range=0.3,
    )
    return transformers.GPT2LMHeadModel(config).eval()


def test_resnet18():
    check(ResNet18(8, 10).eval(), torch.randn(2, 3, 64, 64), freeze=True)


def test_bottleneck_resnet():
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[2, 1])
    model = transformers.ResNetForImageClassification(config).eval()
    check(lambda x: model(x).logits, torch.randn(1, 3, 40, 40))


def test_bert_with_padding():
    model = transformers.BertModel(transformers.BertConfig(vocab_size=99, **_ENCODER)).eval()
    mask = (torch.arange(13) < torch.tensor([[13], [7]])).long()
    check(lambda x, m: model(x, attention_mask=m).to_tuple(), torch.randint(99, (2, 13)), mask, freeze=True)


def test_vit():
    config = transformers.ViTConfig(image_size=32, patch_size=8, **_ENCODER)
    model = transformers.ViTForImageClassification(config).eval()
    check(lambda x: model(x).logits, torch.randn(2, 3, 32, 32))


def test_gpt2_generates_the_same_tokens():
    model, prompt = gpt2(), torch.randint(99, (1, 6))
    options = {
        "max_new_tokens": 8,
        "do_sample": False,
        "pad_token_id": 0,
        "attention_mask": torch.ones_like(prompt),
    }
    want = model.generate(prompt, **options)
    model.forward = torch.compile(model.forward, backend="docc", options={"freeze": True})
    with docc.torch.report() as report:
        assert model.generate(prompt, **options).tolist() == want.tolist()
    assert report.native
    assert not report.aten


def small_cnn():
    layers = [
        nn.Conv2d(3, 8, 3, padding=1, bias=False),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 3, 2),
        nn.ReLU(),
    ]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 5)), torch.randn(
        6, 3, 14, 14
    )


def small_transformer():
    layer = nn.TransformerEncoderLayer(16, 2, 24, dropout=0, activation="gelu", batch_first=True)
    return nn.Sequential(nn.Embedding(20, 16), layer, nn.Flatten(), nn.Linear(7 * 16, 5)), torch.randint(
        20, (6, 7)
    )


@pytest.mark.parametrize("make", [small_cnn, small_transformer])
def test_twenty_training_steps(make):
    (original, x), labels = make(), torch.randint(5, (6,))

    def losses(wrap, fused):
        model = copy.deepcopy(original)
        optimizer = (
            torch.optim.AdamW(model.parameters(), 3e-3, fused=True)
            if fused
            else torch.optim.SGD(model.parameters(), 0.03, 0.9)
        )
        step, found = wrap(lambda: nn.functional.cross_entropy(model(x), labels)), []
        for _ in range(20):
            optimizer.zero_grad()
            (loss := step()).backward()
            optimizer.step()
            found.append(loss.item())
        return torch.tensor(found), list(model.buffers())

    for fused in (False, True):
        with docc.torch.report() as report:
            got = losses(torch.compile(backend="docc"), fused)
        assert_close(got, losses(lambda f: f, fused))
        assert got[0][-1] < 0.9 * got[0][0]
        assert not report.aten
