import os

import pytest

from docc._jit.toolchain.stamps import stamp


@pytest.mark.parametrize("times", [(1.7e9, 1.8e9), (1, 1), (315_532_800, 315_532_800)])
def test_two_builds_of_one_size_differ(tmp_path, times):
    stamps = []
    for content, time in zip([b"old", b"new"], times, strict=True):
        path = tmp_path / "module.so"
        path.write_bytes(content)
        os.utime(path, (time, time))
        stamps.append(stamp(path))
        assert stamp(path) == stamps[-1]
    assert stamps[0] != stamps[1]
