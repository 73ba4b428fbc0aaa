import contextlib
import os
import pathlib

from docc_testing.devices import EMULATED
from tools.fuzz import sanitizer
from tools.fuzz.campaign import Campaign
from tools.fuzz.isolation import Worker
from tools.fuzz.strategies import cases, gpu_cases


def test_seeded_programs_agree_with_cpython(tmp_path):
    sanitized = "asan" in os.environ.get("LD_PRELOAD", "")
    folder = pathlib.Path(os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR", tmp_path))
    with contextlib.closing(Worker(sanitizer.environment() if sanitized else {})) as worker:
        campaign = Campaign(worker, folder, shrink_seconds=10)
        campaign.run(cases(), programs=20, seed=1)
    assert not campaign.failures, campaign.report()
    assert campaign.reached["threads"] and campaign.reached["vectors"], campaign.report()


def test_seeded_programs_of_ordinary_python_agree(tmp_path):
    with contextlib.closing(Worker({})) as worker:
        campaign = Campaign(worker, pathlib.Path(os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR", tmp_path)), 10)
        campaign.run(cases(["containers", "tables", "restarts"]), programs=25, seed=1)
    assert not campaign.failures, campaign.report()
    assert campaign.reached["ordinary Python: lists as arrays"], campaign.report()


def test_seeded_programs_agree_on_the_gpu_emulator(tmp_path):
    with contextlib.closing(Worker(EMULATED)) as worker:
        campaign = Campaign(worker, pathlib.Path(os.environ.get("TEST_UNDECLARED_OUTPUTS_DIR", tmp_path)), 10)
        campaign.run(gpu_cases(), programs=15, seed=1)
    assert not campaign.failures, campaign.report()
    assert campaign.reached["kernel"], campaign.report()
