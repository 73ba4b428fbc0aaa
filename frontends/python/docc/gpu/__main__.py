"""`python -m docc.gpu` tests and times docc on this machine's GPU."""

import sys

from docc.gpu._trial.cli import main

if __name__ == "__main__":
    sys.exit(main())
