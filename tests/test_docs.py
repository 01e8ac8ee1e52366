import re

import pytest

from config_overrides.setting import as_text, registry
from tests.rig.site import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(r"^\| `([a-z_.]+)` \| (.*?) ?\|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert dict(rows) == {key: as_text(setting.default) for key, setting in registry.items()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
