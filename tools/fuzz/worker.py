"""The process that runs compiled code. It answers pickled requests from `isolation`."""

import faulthandler
import os
import pickle
import sys


def main() -> None:
    faulthandler.enable()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while True:
        try:
            function, case = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            answer = function(case)
        except Exception as error:
            answer = RuntimeError(f"{function.__name__} raised {error!r}")
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
