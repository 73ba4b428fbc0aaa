"""The options of the command line."""

import argparse
import difflib
import os
from collections.abc import Callable, Collection
from pathlib import Path

from tools.bench.contenders import CONTENDERS, PEER_PACKAGES, SHORTHANDS
from tools.bench.workloads import FAMILIES, WORKLOADS
from tools.bench.workloads.workload import SIZES


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tools.bench",
        description="Time NumPy, Numba, JAX and docc side by side, and validate their results.",
        epilog="Every contender gets OMP_NUM_THREADS threads, or all cores. A peer that is not installed is "
        "reported and skipped. The exit status is 1 if docc fails or gives a wrong result.",
    )
    families = "; ".join(
        f"{family}: {', '.join(workload.name for workload in members)}"
        for family, members in FAMILIES.items()
    )
    parser.add_argument(
        "--only",
        type=_names("workload", [*WORKLOADS, *FAMILIES]),
        default=list(WORKLOADS),
        metavar="NAME,...",
        help=f"the workloads, or families of them, to run (default: all). {families}",
    )
    parser.add_argument(
        "--size",
        choices=SIZES,
        default="medium",
        help="the input size: small stays in the L2 cache, and large does not fit L3 (default: medium)",
    )
    parser.add_argument(
        "--contenders",
        type=_names("contender", [*CONTENDERS, *SHORTHANDS]),
        metavar="NAME,...",
        help=f"any of {', '.join(CONTENDERS)}; numba means its serial and parallel variants, numba-fast the "
        "two that may regroup sums and fuse multiply-adds, docc means docc-openmp, and numpy always runs "
        "(default: numba,jax,docc; with --memory, docc)",
    )
    parser.add_argument(
        "--peer-python",
        type=_peer_python,
        action="append",
        default=[],
        metavar="PEER=PYTHON",
        help=f"run {' or '.join(PEER_PACKAGES)} with the interpreter of another environment; may be repeated",
    )
    parser.add_argument(
        "--rounds", type=_positive, default=5, metavar="N", help="turns for each contender (default: 5)"
    )
    parser.add_argument(
        "--no-ceilings",
        action="store_true",
        help="do not measure the FMA peak and the bandwidths, which takes a C compiler (CC, or cc)",
    )
    parser.add_argument(
        "--memory", action="store_true", help="measure the peak memory of a call instead of its time"
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        help="write results.md, results.json and speedups.svg there (--memory: memory.md and memory.json)",
    )
    return parser


def user_path(text: str) -> Path:
    # `bazel run` changes the working directory, and names the user's in this variable.
    return Path(os.environ.get("BUILD_WORKING_DIRECTORY", "."), os.path.expanduser(text)).absolute()


def _names(kind: str, known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(name.strip() for name in text.split(",")))
        for name in names:
            if name not in known:
                hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, 1))
                raise argparse.ArgumentTypeError(
                    f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}"
                )
        return names

    return parse


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)


def _peer_python(text: str) -> tuple[str, str]:
    peer, _, python = text.partition("=")
    if peer not in PEER_PACKAGES or not python:
        forms = " or ".join(f"{name}=PYTHON" for name in PEER_PACKAGES)
        raise argparse.ArgumentTypeError(f"must be {forms}, not {text!r}")
    # A bare name is looked up in PATH.
    return peer, str(user_path(python)) if os.sep in python else python
