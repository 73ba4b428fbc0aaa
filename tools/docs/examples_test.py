"""Runs the examples of the manual. The Python blocks of a page are one program."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from docc._options import Options, registered_options

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_examples_run(page, tmp_path):
    # An installed docc is found through its entry point.
    code = "\n".join(blocks(page, "python"))
    (tmp_path / "page.py").write_text("import docc.torch\n" * ("torch.compile" in code) + code)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "DOCC_GPU_EMULATE": "1",
        "DOCC_TUNING_DB": "tuning.db",
        "MPLCONFIGDIR": str(tmp_path),
    }
    assert (
        subprocess.run([sys.executable, "page.py"], cwd=tmp_path, env=environment, check=False).returncode
        == 0
    )
    if page == "export.md":
        (tmp_path / "main.c").write_text(blocks(page, "c")[0])
        command = blocks(page, "sh")[0].replace("cc ", "gcc ", 1)
        assert subprocess.check_output(command, shell=True, cwd=tmp_path) == b"4\n"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page].read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / (file or page)
        assert target.is_file() and (not anchor or anchor in anchors(target)), (file, anchor)


def test_every_option_is_in_the_manual():
    text = PAGES["usage.md"].read_text()
    names = [*Options._fields, *(each["key"] for each in registered_options())]
    assert [name for name in names if f"| `{name}` |" not in text] == []
