"""Lets threadpoolctl, where it is installed, show and limit the threads of compiled code."""

from docc import _core
from docc._version import __version__


def register() -> None:
    try:
        from threadpoolctl import LibController, register
    except ImportError:
        return

    class Controller(LibController):  # type: ignore[misc]
        user_api = "openmp"
        internal_api = "docc"
        filename_prefixes = ("_core.so",)
        check_symbols = ("PyInit__core",)

        def get_num_threads(self) -> int:
            return _core.team_limit()

        def set_num_threads(self, num_threads: int) -> None:
            _core.set_team_limit(num_threads)

        def get_version(self) -> str:
            return __version__

    register(Controller)
