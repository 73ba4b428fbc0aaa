"""The pool through its Python classes, on the mock."""

import csv
import ctypes
import gc
import json
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from docc.memory import Runtime, Trace, library_path

MIB = 1 << 20


@pytest.fixture
def rt():
    with Runtime("mock", 256 * MIB) as runtime:
        yield runtime


def test_contents_survive_growing_and_shrinking(rt):
    block, _ = rt.malloc(5), rt.malloc(1)
    ctypes.memmove(block.addr, b"hello", 5)
    for size, moves in ((300, False), (3 * MIB, True), (3 * MIB + 9000, False), (4, False)):
        old, block = block, rt.realloc(block, size)
        assert (ctypes.string_at(block.addr, 4), block.size, block.addr != old.addr) == (b"hell", size, moves)
        assert rt.stats().live_bytes == size + 1


def test_scattered_holes_serve_a_request_of_their_sum(rt):
    blocks = [rt.malloc(8 * MIB) for _ in range(32)]
    for number, block in enumerate(blocks):
        ctypes.memset(block.addr, number, block.size)
    for block in blocks[::2]:
        rt.free(block)
    assert rt.stats().largest_free_bytes == 8 * MIB
    ctypes.memset(rt.malloc(128 * MIB).addr, 99, 128 * MIB)
    assert [set(ctypes.string_at(block.addr, block.size)[::4095]) for block in blocks[1::2]] == [
        {n} for n in range(1, 32, 2)
    ]
    assert (rt.stats().peak_reserved_bytes, rt.stats().n_oom) == (256 * MIB, 0)


@pytest.mark.parametrize(("slack", "reserved", "moved"), [(0.03, 1132, 468), (math.inf, 1600, 0)])
def test_slack_trades_moves_for_memory(slack, reserved, moved):
    rt = Runtime("mock", accounting_only=True, slack=slack)
    for block in [rt.malloc(100 * MIB) for _ in range(11)][:10:2]:
        rt.free(block)
    rt.malloc(500 * MIB)
    assert (rt.stats().reserved_bytes, rt.stats().moved_bytes) == (reserved * MIB, moved * MIB)


def test_out_of_memory_trims_tells_and_leaves_the_pool_usable(rt):
    kept = rt.malloc(100 * MIB)
    rt.free(rt.malloc(50 * MIB))
    for request in (
        lambda: rt.malloc(200 * MIB),
        lambda: rt.realloc(kept, 200 * MIB),
        lambda: rt.malloc(2**62),
    ):
        with pytest.raises(
            MemoryError, match=r"100.0 MiB live, 100.0 MiB reserved, largest free block 0 bytes"
        ):
            request()
    assert (rt.stats().n_oom, rt.stats().n_retries) == (3, 2)
    rt.free(kept)
    assert rt.malloc(256 * MIB).size == 256 * MIB


def test_a_double_or_foreign_free_is_an_error(rt):
    first = rt.malloc(10)
    rt.free(first)
    second, other = rt.malloc(10), Runtime("mock")
    assert second.addr == first.addr
    for bad in (first, other.malloc(10), second.addr, None):
        for call in (rt.free, lambda block: rt.realloc(block, 5), lambda block: rt.record_stream(block, 7)):
            with pytest.raises(ValueError, match="not a live block"):
                call(bad)
    assert rt.stats().live_bytes == 10


def test_small_devices_empty_blocks_and_peaks():
    rt = Runtime("mock", 1e6)
    blocks = [rt.malloc(size) for size in (0, 0, 900_000)]
    assert len({block.addr for block in blocks}) == 3
    rt.free(blocks.pop())
    rt.trim()
    rt.reset_peaks()
    assert (rt.stats().peak_live_bytes, rt.stats().peak_reserved_bytes) == (0, 8192)


def test_accounting_holds_more_than_the_machine():
    with Runtime("mock", 2**44, accounting_only=True) as rt:
        rt.realloc(rt.malloc(2**39), 2**40)
        assert rt.stats().live_bytes == 2**40


def test_a_page_that_was_given_back_faults():
    script = """import ctypes; from docc.memory import Runtime
rt = Runtime("mock"); block = rt.malloc(9); ctypes.memset(block.addr, 0, 9); rt.free(block); rt.trim()
print("trimmed", flush=True); ctypes.memset(block.addr, 0, 9)"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        env={"PYTHONPATH": ":".join(sys.path)},
        capture_output=True,
        check=False,
    )
    assert (done.stdout, done.returncode) == (b"trimmed\n", -11)


def test_a_limit_on_the_address_space():
    script = """import ctypes, mmap, resource; from docc.memory import Runtime
Runtime("mock").close()
used = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
resource.setrlimit(resource.RLIMIT_AS, (used + (1000 << 20),) * 2)
rt = Runtime("mock", 2**40)
ctypes.memset(rt.malloc(9).addr, 0, 9)
mmap.mmap(-1, 800 << 20).close()  # The pool has left room for others.
for size in (500, 700, 800):  # Each needs the addresses of the one before.
    rt.free(rt.malloc(size << 20))
print(Runtime("mock").stats().available_bytes <= used + (1000 << 20), flush=True)
rt.malloc(1001 << 20)"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        env={"PYTHONPATH": ":".join(sys.path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout == "True\n", done.stderr
    assert "MemoryError: Out of memory for 1001.0 MiB" in done.stderr and "ulimit -v" in done.stderr


def test_a_block_keeps_its_runtime_and_a_shared_one_is_one_object():
    block = Runtime("mock").malloc(5)
    gc.collect()
    assert ctypes.string_at(ctypes.memset(block.addr, 65, 5), 5) == b"AAAAA"
    with Runtime.shared("mock") as shared:
        block = shared.malloc(5)
    Runtime.shared("mock").free(block)


def test_a_fork_beside_a_busy_thread(rt):
    done = threading.Event()

    def churn():
        while not done.is_set():
            rt.free(rt.malloc(100 * MIB))
            rt.trim()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(churn)
        try:
            for _ in range(12):
                if not (child := os.fork()):
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(20)
                    os._exit(rt.malloc(7).size)
                assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
        finally:
            done.set()


def test_plain_allocation_by_variable(monkeypatch):
    monkeypatch.setenv("DOCC_MEMORY_PLAIN", "1")
    rt = Runtime("mock", 256 * MIB)
    first, _, third = (rt.malloc(80 * MIB) for _ in range(3))
    rt.free(first), rt.free(third)
    rt.malloc(160 * MIB)
    assert (rt.stats().reserved_bytes, rt.stats().moved_bytes) == (240 * MIB, 0)


def test_threads_that_race_to_free_a_block(rt):
    def try_free(block):
        try:
            rt.free(block)
        except ValueError:
            return 0
        return 1

    with ThreadPoolExecutor(4) as threads:
        blocks = list(threads.map(rt.malloc, range(2000)))
        assert sum(threads.map(try_free, [block for block in blocks for _ in range(2)])) == 2000
    assert rt.stats().live_bytes == 0


@pytest.mark.parametrize(
    "options",
    [
        {"backend": "gpu"},
        {"capacity": 0},
        {"capacity": "1GB"},
        {"device": -1},
        {"slack": 0},
        {"slack": math.nan},
        {"accounting_only": True},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))}="):
        Runtime(**options)


def test_other_misuse(rt):
    for size in (-1, 1.5, "9", True, 2**64):
        with pytest.raises(ValueError, match=r"^size="):
            rt.malloc(size)
    with pytest.raises(TypeError, match="pickled"):
        pickle.dumps(rt)
    rt.close()
    with pytest.raises(RuntimeError, match="closed"):
        rt.stats()


def test_the_library_and_the_exports_of_statistics(rt):
    assert ctypes.CDLL(library_path()).docc_memory_abi_version() == 1
    rt.malloc(1234)
    document, (row,) = json.loads(rt.stats().to_json()), csv.DictReader(rt.stats().to_csv().splitlines())
    assert (document["version"], document["live_bytes"], row["live_bytes"], row["n_oom"]) == (
        1,
        1234,
        "1234",
        "0",
    )


def test_record_save_load_and_replay(rt, tmp_path):
    earlier = rt.malloc(100)
    with rt.record() as trace:
        with pytest.raises(ValueError, match="already"), rt.record():
            pass
        block = rt.realloc(rt.malloc(3 * MIB, stream=9), MIB)
        rt.record_stream(block, 5)
        rt.free(earlier)
        for _ in range(2500):
            rt.free(rt.malloc(7))
    assert [event[:4] for event in trace.events[:5]] == [
        ("malloc", 0, 100, 0),
        ("malloc", 1, 3 * MIB, 9),
        ("resize", 1, MIB, 9),
        ("use", 1, MIB, 5),
        ("free", 0, 100, 0),
    ]
    trace.save(tmp_path / "trace.json")
    loaded, other = Trace.load(tmp_path / "trace.json"), Runtime("mock")
    assert loaded.events == trace.events and len(loaded.events) == 5005
    assert other.replay(loaded).peak_live_bytes == other.stats().peak_live_bytes == 3 * MIB + 100
    assert other.stats().live_bytes == 0
    assert other.plan(loaded.pipeline()).lower_bound_bytes == 3 * MIB + 100
    assert [row["live_bytes"] for row in csv.DictReader(loaded.to_csv().splitlines())][-2:] == [
        str(MIB + 7),
        str(MIB),
    ]


def test_a_trace_of_version_1_opens(tmp_path):
    (tmp_path / "t").write_text(
        '{"format": "docc.memory.trace", "version": 1, "columns": ["kind", "block", "size", "stream", '
        '"seconds", "reserved_bytes"], '
        '"events": [["malloc", 0, 10, 3, 0.5, 4096], ["free", 0, 10, 3, 0.75, null]]}'
    )
    assert Trace.load(tmp_path / "t").events == [
        ("malloc", 0, 10, 3, 0.5, 4096),
        ("free", 0, 10, 3, 0.75, None),
    ]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('"version": 2}', "a later docc"),
        ('"version": 1}', "lacks 'events'"),
        ('"version": 1, "events": [["free", 0, 1]]}', "Event 0 cannot"),
        ('"version": 1, "events": [["malloc", 0, -1]]}', "size=-1"),
        ('"version": 1, "events": [["mal', "Unterminated"),
    ],
)
def test_a_bad_trace_is_refused(tmp_path, content, reason):
    (tmp_path / "t").write_text('{"format": "docc.memory.trace", ' + content)
    with pytest.raises(ValueError, match=f"Cannot read .* as a trace: .*{reason}"):
        Trace.load(tmp_path / "t")
