"""Python runs random generators beside their state machines."""

import ast
import itertools
import random
import types

import pytest

from docc.python._frames.state_machines import AT, PREFIX, VALUE, stepper

HELPERS = {
    "_docc_storable": lambda items: items,
    "_docc_advance": lambda items, position: position < len(items),
    "_docc_current": lambda items, position: items[position],
}
HEADERS = ["if t % 2:", "if t % 3 == 1:", "for k in range(t % 4):", "while (t % 5) != 4:"]
SIMPLE = ["yield t", "yield k", "yield from (t, k)", "t += k + 1", "t = t * 3 % 17", "if t == 11: return"]


def block(choices, depth, in_loop):
    for _ in range(choices.randint(1, 3)):
        if depth > 3 or choices.random() < 0.55:
            jumps = ["if t % 4 == 1: break", "if t % 4 == 2: continue"] if in_loop else []
            yield "    " * depth + choices.choice(SIMPLE + jumps)
            continue
        header = choices.choice(HEADERS)
        yield "    " * depth + header
        if header.startswith("while"):
            yield "    " * (depth + 1) + "t, fuel = t + 1, fuel - 1"
            yield "    " * (depth + 1) + "if fuel < 0: return"
        yield from block(choices, depth + 1, in_loop or not header.startswith("if"))
        if choices.random() < 0.4:
            yield "    " * depth + "else:"
            yield from (
                block(choices, depth + 1, in_loop)
                if header.startswith("if")
                else [f"{'    ' * depth}    t += 5"]
            )


@pytest.mark.parametrize("seed", range(5))
def test_a_state_machine_gives_the_generators_items(seed):
    choices = random.Random(seed)
    for _ in range(60):
        text = "\n".join(["def f(t, k, fuel):", *block(choices, 1, False), "    yield -1"])
        plain, rewritten = {}, dict(HELPERS)
        exec(text, plain)
        exec(compile(ast.Module([stepper(ast.parse(text).body[0])], []), "", "exec"), rewritten)
        for start in range(6):
            state = types.SimpleNamespace(
                **{AT: 0, f"{PREFIX}t": start, f"{PREFIX}k": 0, f"{PREFIX}fuel": 40}
            )
            steps = itertools.takewhile(rewritten["f"], itertools.repeat(state))
            assert [getattr(each, VALUE) for each in steps] == list(plain["f"](start, 0, 40)), text
            assert not rewritten["f"](state)
