import re

import pytest

from tests.helpers import ROOT
from tests.manual import ALL_PAGES, PAGES, renewed
from tests.reference import GENERATED

NUMBER, MEND = r"\d*\.\d+", "renew it with: make renew-docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_give_what_the_page_shows(page, tmp_path, blank_figures):
    texts = [re.sub(r"\d+\.\d+\.\d+", "VERSION", text) for text in (page.read_text("utf-8"), renewed(page, tmp_path))]
    stored, fresh = (re.sub(NUMBER, "#", text).split() for text in texts)
    assert stored == fresh, MEND
    # Another processor may round a last digit the other way.
    stored, fresh = (list(map(float, re.findall(NUMBER, text))) for text in texts)
    assert stored == pytest.approx(fresh, rel=0.01, abs=0.011), MEND


def test_each_how_to_has_an_example_with_its_output():
    assert [
        page.name for page in (ROOT / "docs" / "how-to").iterdir() if "```text" not in page.read_text("utf-8")
    ] == []


@pytest.mark.parametrize("name", GENERATED)
def test_the_reference_is_that_of_the_code(name):
    assert (ROOT / "docs" / "reference" / name).read_text("utf-8") == GENERATED[name](), MEND


def test_the_readme_leads_to_every_page():
    links = re.findall(r"\]\((docs/\S+\.md)", (ROOT / "README.md").read_text("utf-8"))
    assert {ROOT / link for link in links} == set(ALL_PAGES[1:])
