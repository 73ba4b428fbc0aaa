"""The command line of the fuzzer."""

import argparse
import contextlib
import os
import pathlib
import random
import sys
import tempfile

from docc_testing.devices import EMULATED
from tools.fuzz import sanitizer, strategies
from tools.fuzz.campaign import Campaign
from tools.fuzz.isolation import Worker


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="fuzz", description="Compares random compiled programs with CPython."
    )
    parser.add_argument("--programs", type=int, default=1000, metavar="N", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=random.randrange(2**31), metavar="S", help="default: any")
    parser.add_argument("--asan", action="store_true", help="run generated code under AddressSanitizer")
    parser.add_argument("--gpu", action="store_true", help="test the GPU targets, on the emulator")
    parser.add_argument("--only", nargs="+", choices=strategies.KINDS, help="these kinds of program")
    parser.add_argument("--shrink-seconds", type=float, default=60, metavar="T", help="for each failure")
    parser.add_argument("--out", metavar="FOLDER", help="for failing programs; default: a new temporary one")
    options = parser.parse_args()
    if options.programs < 1:
        parser.error("--programs must be 1 or more")
    kinds = strategies.GPU_KINDS if options.gpu else strategies.KINDS
    if others := set(options.only or ()) - set(kinds):
        parser.error(f"programs of the kind {others.pop()} do not run on a GPU")
    cases = (strategies.gpu_cases if options.gpu else strategies.cases)(options.only or kinds)
    try:
        environment = sanitizer.environment() if options.asan else {}
    except RuntimeError as error:
        parser.error(str(error))
    default = pathlib.Path(tempfile.gettempdir(), f"docc-fuzz-failures-{os.getpid()}")
    folder = pathlib.Path(os.environ.get("BUILD_WORKING_DIRECTORY", ""), options.out or default)

    print(f"Seed {options.seed}", flush=True)
    with contextlib.closing(Worker(environment | (EMULATED if options.gpu else {}))) as worker:
        campaign = Campaign(worker, folder, options.shrink_seconds)
        try:
            campaign.run(cases, options.programs, options.seed)
        finally:
            print(campaign.report())
    return 1 if campaign.failures else 0


if __name__ == "__main__":
    sys.exit(main())
