"""The web page's Bottom-up tab, on a real program and on a made-up crowd of threads."""

import subprocess

import pytest
from harness import folded, program, report, whystall
from pages import assert_row, page_data, shown, write_page

pytestmark = pytest.mark.patient

HOSTILE = "</script><img src=x onerror=alert(1)>"
THREADS = 128
FUNCTIONS = "[data-table=functions] > tbody > tr"

in_browser = pytest.mark.lengthy


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Its command and every thread, function, module and file have a hostile name."""
    folder = tmp_path_factory.mktemp("crowd")
    path = folder / "run.why"
    with path.open("wb") as out:
        command = [program("page/write-crowd"), str(THREADS), "0.3", HOSTILE]
        subprocess.run(command, stdout=out, check=True)
    return path, write_page(folder, path)


def test_no_name_is_in_the_file_as_markup(crowd):
    assert "onerror" not in crowd[1].read_text()
    assert page_data(crowd[1])["report"]["run"]["command"] == HOSTILE


@in_browser
def test_functions_callers_and_groups_match_the_report(browse, crowd):
    path, html = crowd
    page = browse(html, "tab=bottom-up&from=0.1&to=0.2")
    functions = report(path, "--from", 0.1, "--to", 0.2)["profile"]["functions"]
    by_name = {function["name"]: function for function in functions}
    rows = page.table("functions")
    assert len(rows) > 20 and rows[0]["name"] == functions[0]["name"]
    for row in rows:
        assert_row(row, by_name[row["name"]], "self_samples", "self_pct", "total_pct")
    line = page.table("lines")[0]
    assert line["samples"] == f"{functions[0]['lines'][0]['samples']:,}"

    page.do("click", "th:has-text('total') button")
    assert page.table("functions")[0]["total_pct"] == "100%"
    page.do("goBack")
    page.do("press", FUNCTIONS, "ArrowRight")
    stacks = folded(path, "--from", 0.1, "--to", 0.2)
    caller = page.table("functions")[1]
    pair = (caller["name"].removeprefix("← "), rows[0]["name"])
    assert sum(n for stack, n in stacks.items() if stack[-2:] == pair) == shown(
        caller["self_samples"])

    page.do("click", "button:text-is('Module')")
    module = page.table("functions")[0]
    inside = [function for function in functions if function["module"] == module["name"].strip()]
    assert sum(function["self_samples"] for function in inside) == shown(module["self_samples"])
    for group in "CPU", "Thread":
        page.do("click", f"button:text-is('{group}')")
        assert {row["self_samples"] for row in page.table("functions")} == {"100"}


@in_browser
def test_a_crowd_of_hostile_names_stays_text_and_within_reach(browse, crowd):
    path, html = crowd
    page = browse(html)
    assert page.do("title").startswith(HOSTILE)
    assert page.table("hottest")[0]["name"].startswith(HOSTILE)
    page.do("click", f"button:text-is('Show all {THREADS}')")
    assert len(page.texts("#timeline .lane canvas")) == THREADS
    assert page.box("main")["height"] > 400

    page.do("fill", "[aria-label='Filter rows']", "-77 ")
    assert page.tooltip("#timeline canvas").startswith(f"{HOSTILE}-77")
    page.do("click", "#timeline .name button")
    page.do("click", "#functions td a")
    page.do("waitForSelector", "#code")
    expected = report(path, "--thread", 1077)["profile"]["functions"][0]
    assert page.text("#code h2") == expected["name"]
    assert_row(page.table("functions")[0], expected, "self_samples", "self_pct")
    assert page.run("() => document.querySelector('[data-table=lines] [title]').title").startswith(
        HOSTILE)
    page.do("click", "button:text-is('Flame graph')")
    page.do("hover", ".flame canvas", {"position": {"x": 5, "y": 28}})
    assert page.tooltip().startswith(HOSTILE)
    assert not page.texts("img")


@in_browser
def test_hot_lines_and_instructions_and_the_flame_graph(browse, recording, tmp_path):
    whystall("record", "-o", recording, "--", program("sampled/spots"), "chase", 300)
    result = report(recording, "--annotate", "chase")
    annotation = result["annotation"]
    page = browse(write_page(tmp_path, recording), "tab=bottom-up&function=spots:chase")
    line = page.table("lines")[0]
    assert line["source"] == annotation["lines"][0]["source"]
    page.do("click", "button:text-is('Instructions')")
    hottest = max(annotation["instructions"], key=lambda instruction: instruction["samples"])
    assert page.text(".hottest [data-key=text]") == hottest["text"]
    assert int(page.text(".hottest [data-key=address]"), 16) == hottest["address"]
    assert hottest["share_pct"] == shown(page.text(".hottest [data-key=pct]"))
    assert annotation["samples"] == shown(page.text("#code .pane-head p").split()[0])

    def walk(*keys):
        for key in keys:
            page.do("press", ".flame", key)
        return page.tooltip().splitlines()[0]

    heaviest = [node["name"] for node in result["profile"]["call_tree"][:2]]
    page.do("click", "button:text-is('Flame graph')")
    assert walk("ArrowDown", "ArrowDown", "ArrowDown") == heaviest[1]
    assert walk("ArrowUp") == heaviest[0]
    assert walk("Enter", "ArrowDown") == heaviest[0] and "frame" in page.state()
    page.do("click", "button:text-is('Reset zoom')")
    page.do("click", "button:text-is('Inverted')")
    page.do("hover", ".flame canvas", {"position": {"x": 5, "y": 28}})
    assert page.tooltip().splitlines()[0] == result["profile"]["functions"][0]["name"]

    page.do("type", "[aria-label='Search functions']", "CHASE")
    stacks = folded(recording)
    matching = sum(count for stack, count in stacks.items() if "chase" in "".join(stack))
    assert 100 * matching / sum(stacks.values()) == pytest.approx(
        float(page.text("#matched").strip("<>% match")), abs=2)
