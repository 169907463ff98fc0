import re

from harness import ROOT


def test_a_module_includes_only_the_headers_that_those_above_it_offer():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)
    assert order == re.findall(r"^trodden_module\((\w+)", (ROOT / "CMakeLists.txt").read_text(), re.MULTILINE)
    for rank, module in enumerate(order):
        sources = list((ROOT / "src" / module).glob("*.?pp"))
        assert sources
        for path in [*sources, *(ROOT / "include" / "trodden" / module).glob("*.hpp")]:
            for public, used in re.findall(r'^#include "(trodden/)?(\w+)/', path.read_text(), re.MULTILINE):
                allowed = order[: rank + 1] if public else [module] if path in sources else []
                assert used in allowed, f"{path} includes {used}"
