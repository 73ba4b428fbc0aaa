"""A loop that waits for a flag from outside stays in Python."""

import threading
import types

import numpy as np
import pytest

from docc.python import native
from docc_testing import agree, rng

X = rng().standard_normal(40)
STOP = False


class Worker:
    running = True

    def until_attribute(self, x):
        while self.running:
            x[0] += 1


def until_global(x):
    for step in range(2**62):
        x[0] += 1
        if step % 100 == 0 and STOP:
            break


def until_event(x, event):
    while x[0] < np.inf and not event.is_set():
        x[0] += 1


def until_item(x, state):
    while True:
        x[0] += 1
        if state["stop"] is True or x[0] < 0:
            return


@pytest.mark.parametrize("kind", ["attribute", "global", "event", "item", "nonlocal"])
@pytest.mark.filterwarnings("ignore::docc.python.DoccPerformanceWarning")
def test_a_loop_sees_the_flag_that_another_thread_sets(kind, monkeypatch):
    x, worker, event, state, stop = np.zeros(1), Worker(), threading.Event(), {"stop": False}, False

    def until_nonlocal(x):
        while not stop:
            x[0] += 1

    function, *arguments = {
        "attribute": (Worker.until_attribute, worker, x),
        "global": (until_global, x),
        "event": (until_event, x, event),
        "item": (until_item, x, state),
        "nonlocal": (until_nonlocal, x),
    }[kind]
    thread = threading.Thread(target=native(function), args=arguments, daemon=True)
    thread.start()
    while not x[0] and thread.is_alive():
        thread.join(0.01)
    worker.running, state["stop"], stop = False, True, True
    monkeypatch.setitem(globals(), "STOP", True)
    event.set()
    thread.join(60)
    assert x[0] > 0
    assert not thread.is_alive()


def test_a_setting_that_does_not_end_a_loop_by_itself_is_no_flag():
    def f(x, settings, early):
        for v in x:
            if early or (settings.early and v > 1):
                break
            if settings.limit:
                return 0.0
        return v

    agree(f, X, types.SimpleNamespace(early=True, limit=0), False)
