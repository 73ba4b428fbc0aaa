"""Objects on the heap."""

import dataclasses

from docc.python import native
from docc_testing import agree, natively, rng

X = rng().standard_normal(200)


class Tank:
    limit = 2.0

    def __init__(self, drain):
        self.drain, self.level, self.spills = drain, 0, 0

    def step(self, inflow):
        self.level += abs(inflow) - self.drain * self.level
        if self.level > self.limit:
            self.level, self.limit = self.limit, self.limit + 0.125
            self.spills += 1
        return self.level


class Node:
    __slots__ = ("key", "left", "right")

    def __init__(self, key, left=None):
        self.key, self.left, self.right = key, left, None


class Ring:
    def __init__(self, value):
        self.next, self.value = self, value


@dataclasses.dataclass
class Particle:
    place: float
    speed: float = 1.0


def test_attributes_change():
    def route(x):
        upper, lower = Tank(0.1), Tank(0.2)
        same = upper
        for value in x:
            lower.step(upper.step(value))
        return same.level, same.spills, lower.level, lower.limit, same is upper, same == lower

    natively(route, X, then=[(X[:0],)])


def test_a_search_tree():
    def depths(x):
        root, found = Node(0.0), []
        for value in x:
            node, depth = root, 0
            while node is not None:
                parent, node, depth = node, node.left if value < node.key else node.right, depth + 1
            if value < parent.key:
                parent.left = Node(float(value))
            else:
                parent.right = Node(float(value))
            found.append(depth)
        return found

    natively(depths, X)


def test_a_long_chain_is_handed_back():
    def chain(n):
        head = None
        for i in range(n):
            head = Node(i, head)
        return head

    node, keys = native(chain)(30_000), []
    while node is not None:
        keys.append(node.key)
        node = node.left
    assert keys == list(reversed(range(30_000)))


def test_cycles():
    def rings(n):
        first = Ring(0)
        for i in range(n):
            made = Ring(i)
            if i % 1000 == 0:
                made.next, first.next = first.next, made
        return first

    ring = native(rings)(300_000)
    values = [(node := ring.next).value]
    while (node := node.next) is not ring:
        values.append(node.value)
    assert values == list(range(299_000, -1, -1000))


def test_a_list_of_objects():
    def move(x):
        particles = [Particle(float(each)) for each in x]
        for _ in range(len(x) // 10):
            for each in particles:
                each.speed -= 0.1 * each.place
                each.place += 0.1 * each.speed
        return particles

    natively(move, X)


def test_a_missing_attribute_raises():
    def read(x):
        tank = Tank(0.1)
        for value in x:
            if value > 2:
                tank.peak = value
        return tank.peak

    agree(read, X + 1, then=[(X * 0,)], raises=AttributeError)
