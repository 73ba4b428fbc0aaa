from pathlib import Path

from tools.docs import numpy_page


def test_the_page_is_current():
    committed = (Path(__file__).parents[2] / numpy_page.PAGE).read_text()
    assert committed == numpy_page.render(), "run `tools/bazel run //tools/docs:numpy_page`"


def test_the_page_has_public_names_and_their_arguments():
    page = numpy_page.render()
    assert "| `roll` | `a`, `shift`, `axis` |" in page
    assert "| `.squeeze` | `axis` |" in page
    assert "`mgrid`" in page
    assert "is_set" not in page
