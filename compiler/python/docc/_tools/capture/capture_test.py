import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from docc._tools.capture import migration
from docc._tools.capture.replay import replay
from docc.python import native
from docc_testing.fixtures import emulated  # noqa: F401

rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCC_CAPTURE_DIR", str(tmp_path))
    return tmp_path


def capture(folder, function, *arguments, **options):
    native(function, **{"target": "openmp", "capture_args": True} | options)(*arguments)
    [made] = folder.iterdir()
    return made


def index(made):
    return json.loads((made / "index.json").read_text())


def smooth(x, y):
    for i in range(1, len(x)):
        y[i] = x[i] + x[i - 1]
    total = 0.0
    for i in range(len(y)):
        total = total / 2 + y[i]
    return total


def swaps(a, b, steps):
    for _ in range(steps):
        b[1:] = a[:-1] * 0.5
        a, b = b, a
    return a


def grows(a, steps):
    for _ in range(steps):
        a = a[1:] * a[:-1]
    return a


def finds(x):
    for k in range(len(x)):
        if x[k] > 0.99:
            return k
    return -1


def jacobi(a, b):
    for _ in range(9):
        b[1:-1, 1:-1] = a[:-2, 1:-1] + a[2:, 1:-1]
        a[1:-1, 1:-1] = b[1:-1, :-2] - b[1:-1, 2:]


shared = rng.random(100_000)
CASES = {
    "two nests": (smooth, rng.random(99_999), np.zeros(99_999)),
    "overlap": (smooth, shared[:-3], shared[3:]),
    "strides": (smooth, rng.random(300)[::-3], np.zeros((100, 4), "f")[:, 1]),
    "empty": (smooth, np.zeros(0), np.zeros(0)),
    "swapped variables": (swaps, rng.random(99), rng.random(99), 5),
    "new arrays": (grows, rng.random(99), 5),
    "return from a loop": (finds, rng.random(999)),
    "tiles": (jacobi, rng.random((300, 300)), rng.random((300, 300))),
    "product": (lambda a: np.tanh(a @ a.T).sum(), rng.random((70, 50), "f")),
    "complex and bool": (lambda z, n: abs(z * n) > 1, rng.random(50) + 1j, np.uint8(3)),
}


@pytest.mark.parametrize("case", CASES)
def test_replays_agree(case, folder):
    made = capture(folder, *CASES[case])
    assert {x.text for x in replay(made)} == {"the same bits"}
    assert {x.agrees for x in replay(made, plain=True)} == {True}


def test_the_files_are_the_inputs_and_outputs(folder):
    x, y = rng.random(50), np.zeros(50)
    made = capture(folder, smooth, x, y)
    first = index(made)["regions"][0]
    at = {field["name"]: k for k, field in enumerate(first["fields"])}
    assert (np.load(made / first["inputs"][at["x"]]["file"]) == x).all()
    assert not np.load(made / first["inputs"][at["y"]]["file"]).any()
    assert (np.load(made / first["outputs"][at["y"]]["file"]) == y).all() and y.any()
    assert first["outputs"][at["x"]] is None


def test_a_difference_is_found_and_placed(folder):
    made = capture(folder, smooth, np.ones(50), np.zeros(50))
    [path] = made.glob("0.0-out*-y.npy")
    np.save(path, np.load(path) + (np.arange(50) == 7))
    first, second = replay(made)
    assert (first.agrees, second.agrees) == (False, True)
    assert first.text == "y differs in 1 of 50 elements: at [7] it is 2.0 in place of 3.0"
    assert len(list(replay(made, 1))) == 1


@pytest.mark.parametrize(("setting", "runs"), [("", 1), ("2", 2)])
def test_only_the_first_runs_are_kept(setting, runs, folder, monkeypatch):
    monkeypatch.setenv("DOCC_CAPTURE_CALLS", setting)
    function = native(finds, capture_args=True)
    assert [function(np.arange(5.0) - k) for k in range(3)] == [1, 2, 3]
    assert [x["run"] for x in index(next(folder.iterdir()))["regions"]] == list(range(runs))


def test_a_region_that_raises_keeps_its_inputs(folder):
    def mark(x, at):
        for k in at:
            x[k] = 0

    with pytest.raises(IndexError):
        capture(folder, mark, np.ones(3), np.array([1, 7]))
    assert "a check fails at line" in list(replay(next(folder.iterdir())))[-1].text


def test_a_loop_that_calls_python_is_saved_but_not_run(folder):
    def medians(x):
        for row in x:
            row[0] = np.sort(row)[1]

    made = capture(folder, medians, np.ones((3, 4)))
    assert [x.agrees for x in replay(made)] == [None] and list(made.glob("*-x.npy"))


def test_a_gpu_kernel_is_replayed_on_the_cpu(folder):
    made = capture(folder, lambda x: (x * x).sum() + x, rng.random(9999), target="cuda")
    assert {x.agrees for x in replay(made)} == {True}


def test_a_folder_that_cannot_be_written_is_an_error(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setenv("DOCC_CAPTURE_DIR", str(folder / "file" / "below"))
    with pytest.raises(NotADirectoryError):
        native(finds, capture_args=True)(np.ones(3))


@pytest.mark.parametrize("plain", [False, True])
def test_version_1_is_replayed(plain):
    verdicts = list(replay(Path(__file__).with_name("testdata") / "capture-1", plain=plain))
    assert len(verdicts) == 3 and all(x.agrees for x in verdicts)


@pytest.mark.parametrize("target", ["openmp", "cuda"])
def test_version_1_with_a_product_is_replayed(target):
    """Of `h = np.maximum(a @ b + call, 0)`, a loop that writes `call`, and a running sum."""
    made = Path(__file__).with_name("testdata") / f"capture-1-{target}"
    verdicts, regions = list(replay(made)), index(made)["regions"]
    assert len(verdicts) == len(regions) and all(x.agrees for x in verdicts)
    if target == "openmp":
        migrated = migration.from_version_1(regions[0]["ir"], on_gpu=False)
        assert re.search(r"contract .* vector\(4, 1\) @4 \{\n", migrated)


@pytest.mark.parametrize("damage", ["cut", "missing", "shape", "version", "ir"])
def test_damage_is_a_clear_error(damage, folder):
    made = shutil.copytree(
        Path(__file__).with_name("testdata") / "capture-1", folder / "c", copy_function=shutil.copyfile
    )
    largest, text = max(made.glob("*.npy"), key=lambda x: x.stat().st_size), (made / "index.json").read_text()
    {
        "cut": lambda: largest.write_bytes(largest.read_bytes()[:-8]),
        "missing": largest.unlink,
        "shape": lambda: np.save(largest, np.load(largest)[1:]),
        "version": lambda: (made / "index.json").write_text(text.replace('"version": 1', '"version": 3')),
        "ir": lambda: (made / "index.json").write_text(text.replace("func ", "fun ")),
    }[damage]()
    with pytest.raises(ValueError, match=r"Cannot read .* as a capture"):
        list(replay(made))


def test_a_float32_input_does_not_excuse_an_error_in_a_float64_output(folder):
    made = capture(folder, lambda x, mask: np.where(mask > 0, x, 0), np.ones(50), np.ones(50, "f"))
    [path] = made.glob("*-out*.npy")
    np.save(path, np.load(path) * (1 + 1e-6))
    assert [x.agrees for x in replay(made)] == [False]


def edited(folder, path, value):
    made = shutil.copytree(
        Path(__file__).with_name("testdata") / "capture-1", folder / "c", copy_function=shutil.copyfile
    )
    place = document = index(made)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value(place[path[-1]]) if callable(value) else value
    (made / "index.json").write_text(json.dumps(document))
    return made


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ((0, "inputs", 1, "strides"), [8, 8], "overlaps|strides"),
        ((0, "inputs", 2, "strides"), [0, 0], "another shape or strides"),
        ((0, "inputs", 1, "strides"), [-48, 8], "another shape or strides"),
        ((0, "inputs", 1, "strides"), [2**58, 8], "too large"),
        ((0, "inputs", 1, "strides"), [48], "no array can have"),
        ((0, "inputs", 1, "address"), float("inf"), "no array can have"),
        ((0, "inputs", 2, "address"), 94012616507728 + 8, "overlaps"),
        ((0, "inputs", 0, "file"), "1.0-in1-steps.npy", "another shape or strides"),
        ((0, "inputs"), [], "zip"),
        ((0, "outputs"), [None] * 3, "not subscriptable"),
        ((0, "fields", 0, "type"), "u64", "not those of its code"),
        ((0, "fields", 0, "kind"), "array", "another dtype|not those of its code"),
        ((0, "ir"), "func empty {\n}\n", "not those of its code"),
        ((0, "ir"), lambda ir: ir.replace("m[i, i1] = 0.0", "m[i + 99999999999999, i1] = 0.0"), "crashes"),
        ((1, "inputs", 3, "offset"), 2**50, "crashes"),
    ],
)
def test_an_edited_index_is_a_clear_error(folder, path, value, reason):
    with pytest.raises(ValueError, match=f"Cannot read .* as a capture: .*({reason})"):
        list(replay(edited(folder, ("regions", *path), value), path[0]))


@pytest.mark.parametrize("name", ["target", "category", "cpu_level", "precision"])
def test_an_edited_setting_is_a_clear_error(folder, name):
    with pytest.raises(ValueError, match=r"Cannot read .* as a capture"):
        list(replay(edited(folder, ("settings", name), "other")))


def fills_half(x):
    made = np.empty(2 * len(x))
    for i in range(len(x)):
        made[2 * i] = x[i] + 1
    return made


@pytest.mark.parametrize("target", ["openmp", "cuda"])
@pytest.mark.parametrize("size", [300, 50_000])
def test_memory_that_is_not_yet_written_is_saved_as_zeros(folder, target, size):
    compiled, x = native(fills_half, target=target, capture_args=True).compile(np.ones(size)), np.ones(size)
    native(lambda x: np.full(2 * len(x), 77.0), target=target)(x)  # The next block of that size is this one.
    compiled(x)
    files = list(folder.glob("*/*-made*.npy"))
    assert [set(np.load(file).flat) for file in sorted(files)] == [{0}, {0, 2}]


def test_an_array_on_the_stack_is_saved_as_zeros_too(folder):
    def smallest(x):
        found = np.empty(200)
        for i in range(len(x)):
            found[i % 200] = x[i]
        return found[: len(x)].min()

    made = capture(folder, smallest, np.ones(5), target="none")
    [before] = made.glob("0.0-in*-found.npy")
    assert np.load(before).tobytes() == bytes(1600)
