"""An array that is an object's attribute is taken from the heap before the loops that use it."""

import dataclasses

import numpy as np

from docc_testing import agree, optimized, rng, traced


@dataclasses.dataclass
class Rod:
    now: np.ndarray
    then: np.ndarray
    steps: int = 0

    def step(self):
        for i in range(1, len(self.now) - 1):
            self.then[i] = 0.5 * (self.now[i - 1] + self.now[i + 1])
        self.now, self.then = self.then, self.now
        self.steps += 1


def advance(rod, count):
    for _ in range(count):
        rod.step()


def state_after(function):
    def run(a, b, count):
        rod = Rod(a, b)
        function(rod, count)
        return rod.now, rod.then, rod.steps

    return run


def test_each_array_is_viewed_once_a_step():
    x = rng().random(50)
    agree(
        state_after(advance),
        x,
        x * 2,
        3,
        then=[(x, x, 4), (x, x[:30], 2)],
        raises=IndexError,
        targets=["none"],
    )
    lines = optimized(advance, Rod(x, x * 2), 3).splitlines()
    assert max(len(line) - len(line.lstrip()) for line in lines if "view_array" in line) < min(
        len(line) - len(line.lstrip()) for line in lines if "0.5 *" in line
    )


def test_counting_steps_needs_no_undo_log():
    assert "undo" not in str(traced(advance, Rod(np.ones(9), np.ones(9)), 3))


def test_an_attribute_that_the_loop_assigns_by_another_name_is_read_again():
    def swaps(rod, count):
        rods = [rod] * count
        for i in range(count):
            rod.now[i] += 1
            if i % 3:
                rods[i].now, rods[i].then = rod.then, rod.now

    agree(state_after(swaps), np.zeros(20), np.ones(20), 20)


def test_an_object_that_may_be_none():
    def total(a, b, count):
        rod = Rod(a, b) if count % 2 else None
        if rod is not None:
            rod.step()
        found = 0.0
        for i in range(count):
            if rod is not None:
                found += rod.now[i]
        return found

    agree(total, rng().random(9), np.ones(9), 5, then=[(np.ones(9), np.ones(9), 4)])
