"""Says where the cache is."""

import os


def path() -> str:
    """`DOCC_TMP`, or `$USER/DOCC` under the system's temp folder. It may not exist yet."""
    if chosen := os.environ.get("DOCC_TMP"):
        return os.path.expanduser(chosen)
    return os.path.join(_temp_folder(), _user(), "DOCC")


def _temp_folder() -> str:
    """What `tempfile.gettempdir` would try, without its import time and its trial file."""
    named = (os.environ.get(variable, "") for variable in ("TMPDIR", "TEMP", "TMP"))
    for folder in (*named, "/tmp", "/var/tmp"):
        if os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK):
            return folder
    return "/tmp"


def _user() -> str:
    user = os.environ.get("USER", "")
    is_file_name = 0 < len(user) <= 60 and user.isprintable() and os.sep not in user and user[0] != "."
    return user if is_file_name else f"uid-{os.geteuid()}"
