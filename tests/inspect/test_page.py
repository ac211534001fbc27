"""The report in a real browser. No test may cause an error in the console, or a request for anything but the page."""

import shutil

import pytest
from program import CHECKPOINT, CUSTOM_OPERATOR, LISTENER, REPEATS, SHAPES, run
from script_archive import write_archive

playwright = pytest.importorskip("playwright.sync_api", reason="`scripts/setup browser` installs what the page needs")
expect = playwright.expect

ONE_INPUT = ["--input", "float32[2,4]"]
MARKUP = "</script><!--<script><img id=planted src=planted.png>&amp;{{inspection}}"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def report(browser, here):
    page = browser.new_page(offline=True)
    address = (here / "report.html").as_uri()
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url == address or trouble.append(request.url))

    def show(model, view="Summary", *options):
        run("inspect", model, "-o", "report.html", *options)
        page.goto(address)
        page.get_by_role("tab", name=view).click()
        return page

    yield show
    page.close()
    assert trouble == []


@pytest.mark.parametrize("model", [SHAPES, REPEATS, LISTENER, CHECKPOINT, CUSTOM_OPERATOR])
def test_every_view_opens_by_keyboard(report, model):
    page = report(model)
    for tab in page.get_by_role("tab").all():
        expect(tab).to_be_focused()
        expect(page.get_by_role("tabpanel", name=tab.inner_text())).not_to_be_empty()
        page.keyboard.press("ArrowRight")


def test_a_blocker_leads_to_its_source_and_on_to_the_graph(report):
    page = report(CUSTOM_OPERATOR, "Summary", *ONE_INPUT)
    page.get_by_role("button", name="formats.py:").click()
    expect(page.locator("aside mark")).to_contain_text("frobnicate")
    page.get_by_role("button", name="Show in the graph").click()
    expect(page.locator(".node.chosen")).to_contain_text("example::frobnicate")


def test_a_piece_of_code_shows_its_python(report):
    page = report(LISTENER, "Code")
    page.locator(".piece", has_text="unsqueeze").first.click()
    expect(page.locator("aside mark")).to_contain_text("frame.unsqueeze")


def test_a_module_folds_and_unfolds(report):
    page = report(REPEATS, "Graph")
    page.get_by_role("button", name="− encode").click()
    expect(page.get_by_role("button", name="layer_norm")).to_have_count(0)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="layer_norm").first.press("Enter")
    expect(page.locator("aside")).to_contain_text("encode.norm1.weight: float32[32]")


def test_dragging_pans_and_a_key_zooms(report):
    page = report(SHAPES, "Graph")
    node = page.locator(".node").first
    before = node.bounding_box()
    page.mouse.move(100, 400)
    page.mouse.down()
    page.mouse.move(150, 400, steps=5)
    page.mouse.up()
    assert node.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
    page.keyboard.press("+")
    assert node.bounding_box()["width"] == pytest.approx(before["width"] * 1.25, abs=1)


def test_a_search_finds_one_node_in_ten_thousand(report):
    steps = ["x = torch.sin(x)", "x = torch.cos(x)"] * 2500
    page = report(write_archive("long.pt", [*steps, "x = torch.tanh(x)", *steps]), "Graph", *ONE_INPUT)
    page.get_by_role("searchbox").fill("TANH")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("1 of 1")
    expect(page.locator(".node.chosen")).to_contain_text("tanh")
    expect(page.locator(".node.chosen")).to_be_in_viewport()
    assert page.locator(".node").count() < 200


def test_the_tree_and_the_treemap_lead_to_a_tensor(report):
    page = report(REPEATS, "Data")
    page.locator("summary", has_text="self_attn").click()
    expect(page.locator(".leaf", has_text="in_proj_weight").get_by_role("img", name="Histogram")).to_be_visible()
    page.get_by_role("tab", name="Bytes").click()
    page.locator(".tile").first.press("Enter")
    expect(page.locator(".bytes")).to_contain_text("All tensors › encode")


def test_the_theme_switches(report):
    page = report(SHAPES)
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="light and dark").click()
    expect(page.locator("body")).not_to_have_css("background-color", colour)


def test_markup_stays_text(report):
    page = report(write_archive("<b>.pt", [f'x = ops.example.missing(x, "{MARKUP}")'], MARKUP), "Summary", *ONE_INPUT)
    expect(page.locator("h1")).to_have_text("<b>.pt")
    for view in "Summary", "Data", "Code", "Archive":
        page.get_by_role("tab", name=view).click()
        expect(page.get_by_role("tabpanel", name=view)).to_contain_text(MARKUP)
    page.get_by_role("tab", name="Graph").click()
    page.get_by_role("button", name="example::missing").click()
    expect(page.locator("aside mark")).to_have_text(MARKUP)
    expect(page.locator("#planted")).to_have_count(0)
