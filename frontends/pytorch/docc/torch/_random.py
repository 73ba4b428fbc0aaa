"""Keeps every draw of random numbers, once and in its place, so that a seed gives eager mode's."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
import torch._inductor.config
from docc.torch._miniature import named_arguments
from torch._functorch import partitioners
from torch.fx import GraphModule, Node


def _bernoulli_like(x: torch.Tensor, p: float = 0.5) -> torch.Tensor:
    """PyTorch traces `x.bernoulli_(p)` as a draw into a contiguous tensor, in another order."""
    return torch.empty_like(x).bernoulli_(p)


bernoulli_like = torch.library.custom_op(
    "docc::bernoulli_like", _bernoulli_like, mutates_args=(), tags=[torch.Tag.nondeterministic_seeded]
)
bernoulli_like.register_fake(lambda x, p=0.5: torch.empty_like(x))


def is_seeded(operation: Any) -> bool:
    return torch.Tag.nondeterministic_seeded in getattr(operation, "tags", ())


def _draws(node: Node) -> bool:
    """Attention is tagged as random whether or not it has dropout."""
    operation: Any = node.target
    if not is_seeded(operation):
        return False
    if not any(entry.name == "dropout_p" for entry in operation._schema.arguments):
        return True
    return any(
        p for entry, p in named_arguments(operation, node.args, node.kwargs) if entry.name == "dropout_p"
    )


@contextlib.contextmanager
def tracing(*, keeps_unused: bool) -> Iterator[None]:
    """Despite its name, `fallback_random` is the flag that FX reads when it removes dead code."""
    config = torch._functorch.config
    # This pass refuses any draw in a checkpoint, though it serves only graphs that call `autograd.grad`.
    recomputes = config.remat_using_tags_for_fwd_loss_bwd_graph and torch._dynamo.config.trace_autograd_ops
    with (
        torch._inductor.config.patch(fallback_random=keeps_unused),
        config.patch(remat_using_tags_for_fwd_loss_bwd_graph=recomputes),
    ):
        yield


def remove_unused_attention(module: GraphModule) -> None:
    """With `fallback_random`, FX keeps attention that draws nothing too, also in the backward pass."""
    if module.graph.eliminate_dead_code(lambda node: node.is_impure(impure_random=_draws(node))):
        module.recompile()


@contextlib.contextmanager
def partitioning(joint: GraphModule) -> Iterator[None]:
    """Keeps the partitioner from merging two draws, and from putting one into both passes."""
    draws = list(filter(_draws, joint.graph.nodes))
    for node in draws:
        if node.meta.get("partitioner_tag") == "is_backward":
            node.meta["partitioner_tag"] = "must_be_in_backward"
        elif not partitioners.must_recompute(node):  # A checkpoint repeats its draws from a saved state.
            node.meta["partitioner_tag"] = "must_be_in_forward"
    # The search for common subexpressions knows only some of the random operations.
    known = torch._functorch.compile_utils.rand_ops
    all_known = all(getattr(node.target, "overloadpacket", None) in known for node in draws)
    with torch._functorch.config.patch(cse=torch._functorch.config.cse and all_known):
        yield
