"""The page as the Python package shows it in Jupyter: in a frame of another page."""

import pytest

from browser import opened, settle
from support.package import script
from support.traces import EXAMPLE

pytestmark = pytest.mark.injects


def test_the_page_works_in_its_frame_and_its_links_stay_there(browser, tmp_path):
    code = "import sys, profileinsight; print(profileinsight.analyze(sys.argv[1])._repr_html_())"
    notebook = tmp_path / "notebook.html"
    head = "<!doctype html><meta charset=utf-8><link rel=icon href=data:,>"
    notebook.write_text(head + script(code, EXAMPLE).stdout)
    with opened(browser, notebook) as page:
        [frame] = page.main_frame.child_frames
        frame.locator("nav a", has_text="Timeline").click()
        frame.wait_for_url("about:srcdoc#timeline")
        settle(frame)
        assert frame.locator(".lanes canvas").is_visible()
        assert "waits for data" in page.locator("pre").text_content()
