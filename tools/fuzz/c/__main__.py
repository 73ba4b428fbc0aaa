"""The command line."""

import argparse
import os
import random
import sys

from tools.fuzz.c import comparison, programs

_PER_FILE = 25


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.fuzz.c", description="Compare tuned C with clang at -O0.")
    parser.add_argument("--programs", type=int, default=500, metavar="N")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="that of the first program")
    given = parser.parse_args()
    os.environ["DOCC_STRICT"] = "1"
    seeds, failures, tuned = range(given.seed, given.seed + given.programs), 0, 0
    for start in range(0, len(seeds), _PER_FILE):
        outcome = comparison.compare(seeds[start : start + _PER_FILE], seeds[start])
        for seed, problem in outcome.failures.items():
            print(f"Seed {seed}: {problem}\n{programs.function(seed)}", flush=True)
        failures, tuned = failures + len(outcome.failures), tuned + outcome.tuned
    print(
        f"{len(seeds)} programs from seed {given.seed}, {tuned} of which ran tuned code: {failures} failures"
    )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
