"""Plans, bounds and decisions."""

import itertools
import math

import pytest

from docc.memory import Pipeline, Runtime
from docc_testing import rng

MIB = 1 << 20


@pytest.fixture
def rt():
    return Runtime("mock", 1000 * MIB, accounting_only=True)


def job(batch, name="job"):
    """100 MiB, and 3 for each sample."""
    pipeline = Pipeline(name, batch)
    pipeline.add_buffer("weights", 100 * MIB, 0, 2, fixed=True)
    for stage, size in enumerate((1, 2, 1)):
        pipeline.add_buffer(f"x{stage}", size * batch * MIB, stage, stage + 1)
    return pipeline


def test_buffers_that_are_alive_together_lie_apart(rt):
    random, pipeline = rng(), Pipeline("random")
    buffers = {
        str(i): (size, first, first + length)
        for i, (size, first, length) in enumerate(random.integers(0, [MIB, 60, 20], (200, 3)))
    }
    for name, buffer in buffers.items():
        pipeline.add_buffer(name, *buffer)
    plan = rt.plan(pipeline)
    for stage in range(80):
        spans = sorted(
            (plan.offsets[name], plan.offsets[name] + size)
            for name, (size, first, last) in buffers.items()
            if first <= stage <= last
        )
        assert all(a[1] <= b[0] for a, b in itertools.pairwise([*spans, (plan.peak_bytes, 0)]))
    assert plan.lower_bound_bytes == max(
        sum(size for size, first, last in buffers.values() if first <= stage <= last) for stage in range(80)
    )
    assert plan.peak_bytes <= 1.02 * plan.lower_bound_bytes
    assert rt.plan(Pipeline("empty")).peak_bytes == 0


def test_bad_buffers_are_named():
    for name, given in {
        "name": ("x0", 1, 0, 0),
        "size": ("y", -1, 0, 0),
        "first_stage": ("y", 1, 0.5, 1),
        "last_stage": ("y", 1, 3, 2),
    }.items():
        with pytest.raises(ValueError, match=f"^{name}="):
            job(1).add_buffer(name=given[0], size=given[1], first_stage=given[2], last_stage=given[3])


def coverage(alpha, runs=2000, observations=99):
    """Each held-out run has its own calibration, so that the misses are independent."""
    random, pipeline, covered = rng(), job(8), 0
    for _ in range(runs):
        rt, sizes = Runtime("mock"), random.integers(MIB, 1000 * MIB, observations)
        noise = 1.05 + 0.05 * random.lognormal(0, 1, observations + 1)
        for size, factor in zip(sizes, noise, strict=False):
            rt.observe("job", size, int(size * factor))
        prediction = rt.predict(pipeline, alpha=alpha)
        covered += prediction.predicted_bytes * noise[-1] <= prediction.bound_bytes
    return covered / runs


@pytest.mark.parametrize("alpha", [0.05, 0.2])
def test_the_bound_covers_as_promised(alpha):
    print(found := coverage(alpha, observations=39))
    assert abs(found - (1 - alpha)) < 2.6 * math.sqrt(alpha * (1 - alpha) / 2000)


def test_with_too_few_observations_it_says_so(rt):
    for count in range(19):
        prediction = rt.predict(job(100))
        assert (prediction.bound_bytes, prediction.calibrated, prediction.n_observations) == (
            None,
            False,
            count,
        )
        rt.observe("job", 100, 101 + count)
        rt.observe("another", 100, 500)
    assert "needs 19 observations, and it has 18" in str(prediction)
    assert rt.predict(job(100)).bound_bytes == 476 * MIB
    assert rt.predict(job(100), alpha=0.5).bound_bytes == 440 * MIB
    assert "guess of 476.0 MiB" in rt.admit(job(100), alpha=0.01).reason


def test_admit_reduce_and_refuse(rt):
    for _ in range(20):
        rt.observe("job", 100, 125)
    decisions = [rt.admit(job(233)), rt.admit(job(1000)), rt.admit(job(8), 128 * MIB)]
    assert [(each.action, each.batch, bool(each)) for each in decisions] == [
        ("admit", 233, True),
        ("reduce", 233, False),
        ("refuse", None, False),
    ]
    assert decisions[1].prediction.bound_bytes <= 1000 * MIB
    rt.malloc(500 * MIB)
    assert rt.admit(job(233)).batch == rt.largest_batch(job(1)) == 100
    assert [rt.largest_batch(job(8), size * MIB) for size in (0, 128, 129, 80_000)] == [0, 0, 1, 21_300]


def test_holes_smaller_than_a_page_are_no_room():
    rt = Runtime("mock", 256 * MIB, accounting_only=True)
    for number, block in enumerate([rt.malloc(MIB // 4) for _ in range(1024)]):
        if number % 8 or number >= 1000:
            rt.free(block)
    assert "room for 6.0 MiB on the mock device" in rt.admit(job(1)).reason
    assert rt.malloc(6 * MIB).size == 6 * MIB


def test_a_pipeline_without_a_batch(rt):
    pipeline = Pipeline("whole")
    pipeline.add_buffer("x", 990 * MIB, 0, 0)
    assert (rt.admit(pipeline).action, rt.admit(pipeline, 2000 * MIB).action) == ("refuse", "admit")
    with pytest.raises(ValueError, match="has no batch"):
        rt.largest_batch(pipeline)


def test_calibration_is_stored_and_merges(rt, tmp_path):
    path = tmp_path / "calibration.json"
    path.write_text(
        '{"format": "docc.memory.calibration", "version": 1, "observations": {"job": '
        '[[100, 150, "a"], [10, 11, "b"]]}}'
    )
    rt.observe("job", 100, 120)
    rt.load_calibration(path)
    path.chmod(0o600)
    rt.save_calibration(path)
    rt.load_calibration(path)
    assert path.stat().st_mode & 0o777 == 0o600
    (other := Runtime("mock")).load_calibration(path)
    assert other.predict(job(100), alpha=0.5) == rt.predict(job(100), alpha=0.5)
    assert other.predict(job(100), alpha=0.5).bound_bytes == 480 * MIB
    path.write_text(path.read_text().replace(" 150,", " null,"))
    with pytest.raises(ValueError, match=r"as a calibration: actual=None"):
        other.load_calibration(path)
    assert other.predict(job(1)).n_observations == 3
    with pytest.raises(FileNotFoundError, match=r"missing/file'"):
        rt.save_calibration(tmp_path / "missing/file")


def test_bad_arguments(rt):
    for alpha in (0, 1, "5%"):
        with pytest.raises(ValueError, match=r"^alpha="):
            rt.predict(job(1), alpha=alpha)
    with pytest.raises(ValueError, match=r"^predicted=0"):
        rt.observe("job", 0, 5)
    with pytest.raises(TypeError, match="A Pipeline is needed"):
        rt.admit("job")
