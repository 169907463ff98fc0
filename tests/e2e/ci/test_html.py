import re
import shlex
import shutil

import pytest
from harness import call

pytestmark = pytest.mark.slow

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def visit(project, tools):
    """Opens what a command prints in Chromium, and checks that the page loads nothing and logs no error."""
    from playwright.sync_api import sync_playwright

    problems = []
    file = project.root / "page.html"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)

        def open_page(*arguments, code, **context):
            project.trodden(*arguments, "--format", "html", "--output", file, code=code)
            page = browser.new_page(permissions=["clipboard-read", "clipboard-write"], **context)
            page.on("request", lambda request: request.url == file.as_uri() or problems.append(request.url))
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", lambda error: problems.append(error))
            page.goto(file.as_uri())
            return page

        yield open_page
        browser.close()
    assert problems == []


def shown(page):
    return page.locator(".case:not([hidden]) > summary > b").all_text_contents()


def test_a_case_is_shown_side_by_side_and_its_command_accepts_it(project, shop, visit):
    shop.record(["lookup", "refund"])
    shop.behave("refund", amount=490, verify=False)
    page = visit("run", code=1)
    assert page.inner_text("h1") == "1 suspicious · 0 expected · 1 passed"
    assert shown(page) == ["support/refund", "support/lookup"]

    case = page.locator(".case").first
    assert case.locator("td del").all_text_contents() == ["49", "$49"]
    assert case.locator("td ins").all_text_contents() == ["490", "$490"]
    assert case.locator("tr:has(td.absent) b").all_text_contents() == ["verify_identity"]
    assert [strip.locator("rect").count() for strip in case.locator(".timeline").all()] == [4, 3]
    assert "tokens 980 · cost $0.2500" in case.text_content()

    case.get_by_role("button", name="Copy").click()
    case.get_by_role("button", name="Copied").wait_for()
    project.trodden(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:])
    project.trodden("run")


def test_filters_search_and_keys_work_on_a_thousand_cases(shop, visit):
    ids = [f"case-{n:04}" for n in range(1000)]
    shop.record(ids)
    for case_id in ids[:600]:
        shop.drift(case_id)
    for case_id in ids[990:]:
        shop.behave(case_id, amount=490)
    shop.behave("case-0995", amount=490, extra=[call("wipe_disk")])
    page = visit("run", code=1)
    assert len(shown(page)) == 1000

    page.click("[data-filter=REGRESSED]")
    assert (len(shown(page)), page.inner_text("#shown")) == (10, "10 of 1000")
    page.click("[data-filter=REGRESSED]")

    group = page.locator(".group:has(.badge.warning)")
    group.locator("summary").click()
    group.locator("[data-change]").click()
    assert len(shown(page)) == 600
    group.locator("[data-change]").click()

    page.keyboard.type("/WIPE_disk")
    assert shown(page) == ["support/case-0995"]
    page.fill("#search", "case-070")
    for key in ("Enter", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".case[open]:not([hidden]) > summary > b").all_text_contents() == [
        "support/case-0701"
    ]


def test_unchanged_steps_unfold(project, visit):
    project.configure(cases=[{"id": "long", "input": 1}])
    reads = [call("get_page", {"page": page}) for page in range(9)]
    project.script("long", *reads, call("save", {"value": 1}))
    project.trodden("record")
    project.script("long", *reads, call("save", {"value": 2}))
    page = visit("run", code=1)
    assert not page.get_by_text("page=3").first.is_visible()
    page.get_by_role("button", name="8 unchanged steps").click()
    assert page.get_by_text("page=3").first.is_visible()


def test_the_theme_follows_the_system_and_can_be_switched(shop, visit):
    def brightness(page):
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    shop.record(["a"])
    assert brightness(visit("run", code=0, color_scheme="light")) > 200
    page = visit("run", code=0, color_scheme="dark")
    assert brightness(page) < 50
    page.click("#theme")
    assert brightness(page) > 200


def test_agent_text_stays_text_in_a_report_and_in_an_exported_run(project, shop, visit):
    shop.unruly_text_everywhere()
    report = visit("run", code=3)
    run_id = project.trodden("diff", "--json", code=3).case("twin")["run_id"]
    project.trodden("annotate", run_id, "--step", "1", "--note", "<img src=x> looks wrong")
    exported = visit("export", run_id, code=0)
    for page in (report, exported):
        assert page.title().startswith("trodden: ")
        assert (page.locator("img, a").count(), page.locator("script").count()) == (0, 1)
        assert "</details></pre><script>" in page.text_content("main")
    assert "<img src=x> looks wrong" in exported.inner_text("tr:has-text('verify_identity') .annotation")
