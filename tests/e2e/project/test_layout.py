"""The source tree keeps the shape that docs/architecture.md describes."""

import re
from collections import Counter

from harness import ROOT

MODULES = re.findall(r"^trodden_module\((\w+)", (ROOT / "CMakeLists.txt").read_text(), re.MULTILINE)


def test_the_architecture_page_lists_the_modules_in_the_order_of_the_build():
    assert re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE) == MODULES


def test_a_module_includes_only_the_headers_that_those_above_it_offer():
    for rank, module in enumerate(MODULES):
        sources = list((ROOT / "src" / module).rglob("*.?pp"))
        assert sources
        for path in [*sources, *(ROOT / "include" / "trodden" / module).rglob("*.hpp")]:
            for public, used in re.findall(r'^#include "(trodden/)?(\w+)/', path.read_text(), re.MULTILINE):
                allowed = MODULES[: rank + 1] if public else [module] if path in sources else []
                assert used in allowed, f"{path} includes {used}"
