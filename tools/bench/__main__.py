"""The entry point of `python -m tools.bench` and `tools/bazel run //tools/bench`."""

import sys

from tools.bench.cli import main

if __name__ == "__main__":
    sys.exit(main())
