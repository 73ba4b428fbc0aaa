"""What a turn does to the function that it times."""

import itertools

import numpy as np
import pytest

from tools.bench.calling import Runnable, WrongResultError
from tools.bench.oracle import Oracle
from tools.bench.timing import time_turn, wait_until_idle


def increment(x):
    x += 1


def test_every_call_gets_fresh_inputs():
    seen = []

    def spy(x):
        seen.append(x[0])
        increment(x)

    time_turn(Runnable(spy), Oracle.record(increment, (np.zeros(3),)))
    assert len(seen) >= 2
    assert not any(seen)


def test_a_slow_call_is_not_repeated(monkeypatch):
    monkeypatch.setattr("time.perf_counter", itertools.count().__next__)
    calls = []
    assert time_turn(Runnable(lambda: calls.append(1)), Oracle.record(lambda: None, ())) == 1
    assert len(calls) == 1


def test_a_turn_is_validated():
    with pytest.raises(WrongResultError, match="argument 0"):
        time_turn(Runnable(lambda x: None), Oracle.record(increment, (np.zeros(3),)))


def test_waiting_ends_only_once_other_threads_rest(monkeypatch):
    cpu_clock = iter([0.0, 1.0, 1.0, 2.0, 2.0, 2.0])
    monkeypatch.setattr("time.process_time", lambda: next(cpu_clock))
    assert wait_until_idle(limit_seconds=600)
    assert not list(cpu_clock)


def test_waiting_gives_up_on_threads_that_never_rest(monkeypatch):
    monkeypatch.setattr("time.process_time", itertools.count().__next__)
    assert not wait_until_idle(limit_seconds=0.05)
