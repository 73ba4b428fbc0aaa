"""The searches here are timed by a model of the code, so that they come out the same on any machine."""

import functools
import http.server
import os
import random
import socket
import threading

import numpy as np
import pytest

from docc import _core
from docc._jit.compile import build
from docc._tools.tune import bench, database, published, space, transfer
from docc._tools.tune.database import Entry, Trial
from docc.python import DoccPerformanceWarning, native
from docc_testing.fixtures import emulated  # noqa: F401

rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def path(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCC_TUNING_DB", str(tmp_path / "tuning.db"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "*")
    return str(tmp_path / "tuning.db")


@pytest.fixture
def clock(monkeypatch):
    """Takes the seconds of a call as a function of the schedules in it."""
    schedules, library = {}, build.library

    def remember(job):
        built = library(job)
        schedules[built.library] = {
            key: value for _, each in job.schedules or () for key, value in each.items()
        }
        return built

    def install(model, moves=(("vectorize.unroll", 2), ("vectorize.enabled", 0))):
        monkeypatch.setattr(
            bench.Bench, "seconds", lambda _, runner: model(schedules[runner._variant.library])
        )
        monkeypatch.setattr(space, "moves", lambda job: list(moves))

    monkeypatch.setattr(build, "library", remember)
    return install


def likes_unrolling(schedule):
    return 0.005 if schedule == {"vectorize.unroll": 2} else 0.01


def axpy(x, y):
    y += 2 * x


def blend(u, v):
    for k in range(len(u)):
        v[k] = 3 * u[k] - v[k]


def tuned_notes(function, *arguments, **options):
    report = native(function, **{"target": "sequential", "remote_tuning": True} | options).explain(*arguments)
    return [x.text for x in report._notes if x.text.startswith("tuned")]


def test_the_winner_is_used_stored_and_carried_over(clock, path, capsys):
    clock(likes_unrolling)
    x, y = rng.random((2, 9999))
    before, function = y.copy(), native(axpy, target="sequential")
    outcome = function.tune(x, y)
    assert (outcome.speedup, list(outcome.schedules.values())) == (2, [{"vectorize.unroll": 2}])
    assert "tuning axpy [###" in capsys.readouterr().err and (y == before).all()
    function(x, y)
    np.testing.assert_allclose(y, before + 2 * x)
    assert len(function._variants) == 1 and "2 vectors a step" in str(function.explain(x, y))
    assert [x.schedule for x in database.read(path)] == [{"vectorize.unroll": 2}]
    assert (
        tuned_notes(axpy, x, y) == tuned_notes(blend, *np.ones((2, 30_000))) == ["tuned: vectorize.unroll=2"]
    )
    assert not tuned_notes(axpy, x, y, remote_tuning=False)
    assert not tuned_notes(lambda a: a @ a, np.ones((99, 99)))


def test_the_winner_replaces_a_variant_that_is_there(clock):
    clock(likes_unrolling)
    x, y = np.ones((2, 9999))
    function = native(axpy, target="sequential", instrumentation_mode="ols")
    function(x, y)
    function.tune(x, y, progress=False)
    function(x, y)
    timelines = [variant.probes.timeline for variant in function._variants]
    assert [each.totals()[0][1] for each in timelines] == [1, 1]
    for each in timelines:
        each.clear()


def test_noise_is_not_taken_for_a_gain(clock, path):
    noise = random.Random(0)
    clock(lambda schedule: 0.01 * noise.uniform(0.7, 1.3))
    outcome = native(axpy, target="sequential").tune(*np.ones((2, 9999)))
    assert (outcome.speedup, outcome.schedules, outcome.tried) == (1, {}, 2)
    assert [x.schedule for x in database.read(path)] == [{}]


def test_a_schedule_that_changes_the_result_cannot_win(clock):
    def chaotic(x):
        return np.sin(1e14 * np.dot(x, x))

    clock(lambda schedule: 0.001 if schedule else 0.01, [("vectorize.enabled", 0)])
    assert native(chaotic, target="sequential").tune(rng.random(9999))[::2] == (1, 1)


STATE, GENERATOR = np.zeros(999), np.random.default_rng(0)


def test_globals_objects_and_generators_stay_as_they_were():
    class Box:
        pass

    def step(box, view):
        STATE[:] += GENERATOR.random(999)
        view[:] += box.values[:-1]

    box, state = Box(), GENERATOR.bit_generator.state
    box.values = np.ones(1000)
    native(step, target="openmp").tune(box, box.values[1:], time_budget=0.5)
    assert not STATE.any() and (box.values == 1).all()
    assert GENERATOR.bit_generator.state == state


def test_a_gpu_target_is_tuned_under_a_kind_of_its_own(clock, path):
    clock(lambda schedule: 0.001 if schedule else 0.01, [("gpu.lanes", 32)])
    function, x = native(lambda a: a.sum(axis=1), target="cuda"), rng.random((40, 50))
    assert list(function.tune(x).schedules.values()) == [{"gpu.lanes": 32}]
    np.testing.assert_allclose(function(x), x.sum(axis=1))
    assert database.read(path)[0].machine.kind.endswith("emulated")


@pytest.mark.parametrize(
    ("options", "budget", "message"), [({}, 1, "nothing to tune"), ({"target": "openmp"}, 0, "time_budget")]
)
def test_bad_requests(options, budget, message):
    with pytest.raises(ValueError, match=message):
        native(axpy, **options).tune(np.ones(3), np.ones(3), time_budget=budget)


def test_a_damaged_database_stops_tune_and_only_warns_a_call(path):
    with open(path, "w") as file:
        file.write("not a database" * 99)
    with pytest.raises(RuntimeError, match="Cannot write to the tuning database"):
        native(axpy, target="openmp").tune(np.ones(3), np.ones(3))
    with pytest.warns(DoccPerformanceWarning, match="Cannot read the tuning database"):
        assert native(lambda x: x + 1, target="openmp", remote_tuning=True)(np.ones(3)).sum() == 6


def store(path, function, arguments, schedule, **options):
    owner = native(function, **options)
    job = owner._job(owner._traced(arguments))
    database.add(path, [Entry(space.machine(job), x.features, schedule, []) for x in space.nests(job)])


def test_a_stored_schedule_cannot_make_a_result_wrong(path):
    def recurrence(a):
        for i in range(1, len(a)):
            for j in range(1, a.shape[1]):
                a[i, j] = a[i - 1, j] - a[i, j - 1] / 2

    wild = {"vectorize.always": 1, "vectorize.unroll": 999, "jam.rows": 7, "parallel.min_work": 1}
    wild |= {"tiling.block_percent": 0, "tiling.cache_bytes": 1, "fp_contract": 1, "no.such": 2**70}
    got, want = (rng.random((99, 99)),) * 2
    want = want.copy()
    store(path, recurrence, (got,), wild, target="openmp")
    assert "no.such" not in tuned_notes(recurrence, got, target="openmp")[0]
    native(recurrence, target="openmp", remote_tuning=True)(got)
    recurrence(want)
    np.testing.assert_allclose(got, want)


def test_each_nest_has_its_own_schedule():
    def both(x, y):
        x += 1
        y *= 2

    owner = native(both, target="sequential")
    job = owner._job(owner._traced((np.ones(99), np.ones(9999))))
    larger, _ = space.nests(job)
    job = job._replace(schedules=[(larger.places, {"vectorize.enabled": 0})])
    loops = [
        x for x in str(_core.optimize(job.module, job.for_compiler(), None)).splitlines() if " for " in x
    ]
    assert ["vector" in x for x in loops] == [True, False]


def test_what_the_user_has_set_is_left_alone(path):
    arguments = np.ones(999), np.ones(999)
    store(path, axpy, arguments, {"vectorize.unroll": 2}, target="sequential")
    assert not tuned_notes(axpy, *arguments, pass_options={"vectorize.unroll": 4})


def test_a_neighbour_that_lost_outvotes_one_that_won():
    machine = space.Machine("avx2", 1, 1, 1)
    winner = Entry(machine, {"rank": 1}, {"jam.rows": 2}, [Trial("jam.rows", 2, 1.5)])
    loser = Entry(machine, {"rank": 4}, {}, [Trial("jam.rows", 2, 0.8)])
    assert transfer.predict({"rank": 2}, machine, [winner]) == {"jam.rows": 2}
    assert transfer.predict({"rank": 2}, machine, [winner, loser]) == {}
    assert transfer.predict({"rank": 1}, machine._replace(kind="avx512"), [winner]) == {}


def test_a_short_search_keeps_an_earlier_winner(clock, path):
    clock(likes_unrolling)
    arguments, function = (np.ones(999), np.ones(999)), native(axpy, target="sequential")
    function.tune(*arguments)
    for each in (function, native(axpy, target="sequential")):
        assert list(each.tune(*arguments, time_budget=1e-6).schedules.values()) == [{"vectorize.unroll": 2}]
    clock(lambda schedule: 0.02 if schedule else 0.01)
    assert not function.tune(*arguments).schedules and not tuned_notes(axpy, *arguments)


def test_an_argument_that_refuses_to_be_copied_is_not_written():
    class Shared:
        values = np.zeros(9)

        def __deepcopy__(self, memo):
            return self

    def bump(box):
        box.values[:] += 1

    with pytest.raises(TypeError, match="does not copy"):
        native(bump, target="openmp").tune(Shared())
    assert not Shared.values.any()


@pytest.fixture
def server(tmp_path):
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.requestline)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as own:
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{own.server_port}/tuning.db", requests
        own.shutdown()


def test_a_published_database_is_fetched_once_and_outlasts_its_server(server, path, monkeypatch, clock):
    (url, requests), arguments = server, (np.ones(999), np.ones(999))
    store(path, axpy, arguments, {"vectorize.unroll": 4}, target="sequential")
    monkeypatch.setenv("DOCC_TUNING_DB", url)
    for _ in range(2):
        published.copy_of.cache_clear()
        assert tuned_notes(axpy, *arguments) == ["tuned: vectorize.unroll=4"]
    assert requests == ["GET /tuning.db HTTP/1.1"]
    os.truncate(path, 5000)
    published.copy_of.cache_clear()
    monkeypatch.setattr(published, "_FRESH_SECONDS", 0)
    with pytest.warns(DoccPerformanceWarning, match="not a whole tuning database.*An earlier copy"):
        assert tuned_notes(axpy, *arguments) == ["tuned: vectorize.unroll=4"]
    clock(likes_unrolling)
    published.copy_of.cache_clear()
    with pytest.warns(DoccPerformanceWarning, match="An earlier copy"):
        native(axpy, target="sequential").tune(*arguments)
    assert len(requests) == 2 and len(database.read(database.default_path())) == 1


def test_a_server_that_never_answers_gives_a_warning(monkeypatch):
    monkeypatch.setattr(published, "_PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("DOCC_TUNING_DB", f"http://127.0.0.1:{silent.getsockname()[1]}/db?token=secret")
        with pytest.warns(DoccPerformanceWarning, match=r"/db: no answer within 0\.2 s"):
            assert not tuned_notes(axpy, np.ones(9), np.ones(9))


def test_nothing_is_contacted_without_a_url(monkeypatch, clock):
    contacts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: contacts.append(address))
    clock(likes_unrolling)
    native(axpy, target="sequential").tune(*np.ones((2, 99)))
    assert tuned_notes(axpy, *np.ones((2, 99))) and not contacts
