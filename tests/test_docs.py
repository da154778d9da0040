import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_page_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        assert not anchor or anchor in anchors(path)


@each_page
def test_every_file_and_benchmark_that_is_named_exists(page):
    text = page.read_text("utf-8")
    paths = re.findall(r"`((?:pipeline|workers|topology|tests|benchmarks|docker)/[\w/.-]*)`", text)
    paths += [f"benchmarks/{name}.py" for name in re.findall(r"\bbenchmarks\.(?!md)(\w+)", text)]
    assert [path for path in paths if not (ROOT / path).exists()] == []
