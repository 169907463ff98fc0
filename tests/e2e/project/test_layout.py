"""The source tree keeps the shape that docs/architecture.md describes."""

import re
from collections import Counter

from harness import ROOT

MODULES = re.findall(r"^trodden_module\((\w+)", (ROOT / "CMakeLists.txt").read_text(), re.MULTILINE)


def test_the_architecture_page_lists_the_modules_in_the_order_of_the_build():
    assert (
        re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)
        == MODULES
    )


def test_a_module_includes_only_the_headers_that_those_above_it_offer():
    for rank, module in enumerate(MODULES):
        sources = list((ROOT / "src" / module).rglob("*.?pp"))
        assert sources
        for path in [*sources, *(ROOT / "include" / "trodden" / module).rglob("*.hpp")]:
            for public, used in re.findall(r'^#include "(trodden/)?(\w+)/', path.read_text(), re.MULTILINE):
                allowed = MODULES[: rank + 1] if public else [module] if path in sources else []
                assert used in allowed, f"{path} includes {used}"


def test_each_source_is_declared_in_the_header_of_its_own_name():
    for module in MODULES:
        for path in (ROOT / "src" / module).rglob("*.cpp"):
            own = path.relative_to(ROOT / "src").with_suffix(".hpp")
            included = re.findall(r'^#include "(?:trodden/)?(.+)"', path.read_text(), re.MULTILINE)
            assert path.name == "main.cpp" or own.name in [name.split("/")[-1] for name in included[:1]], path


def test_no_folder_holds_more_than_22_sources():
    sources = [
        path for top in ("src", "tests") for path in (ROOT / top).rglob("*") if path.suffix in (".cpp", ".py")
    ]
    counts = Counter(path.parent for path in sources if "node_modules" not in path.parts)
    assert {folder: count for folder, count in counts.items() if count > 22} == {}
