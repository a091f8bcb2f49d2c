"""export --format svg, in a real browser, on recordings whose every sample is known."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import program, whystall

pytestmark = pytest.mark.patient

WINDOW_PX = 1000
GRAPH_PX = 980
SVG = "{http://www.w3.org/2000/svg}"

MAIN = "0 /bin/app main"
PARSE = "0 /bin/app parse"
STACKS = [
    (400, MAIN, "0 /bin/app forward", "2 /bin/app parse_header"),
    (200, MAIN, "0 /bin/app forward", "0 /lib/libc.so.6 write", "1 [kernel] sys_write"),
    (250, MAIN, PARSE, PARSE),
    (140, MAIN, "0 /bin/app a_name_that_is_far_too_long_for_its_frame"),
    (10, MAIN, "0 /bin/app rare"),
]


@pytest.fixture
def draw(recording):
    def run(stacks, command="app"):
        lines = "".join("\t".join(map(str, stack)) + "\n" for stack in stacks)
        with recording.open("wb") as out:
            data = lines.encode(errors="surrogateescape")
            writer = program("flame/write-stacks")
            subprocess.run([writer, command], input=data, stdout=out, check=True)
        svg = recording.with_suffix(".svg")
        whystall("export", "--format", "svg", "-o", svg, recording)
        return svg

    return run


def take_step(page, view, action, argument):
    if action in ("hover", "click"):
        frame = frames(view)[argument]
        method = "mouse.move" if action == "hover" else "mouse.click"
        page.do(method, frame["x"] + frame["width"] / 2, frame["y"] + 5)
    elif action == "button":
        page.do("click", f"button:has-text('{argument}')")
    elif action == "resize":
        page.do("setViewportSize", {"width": argument, "height": 600})
        page.run("() => new Promise(requestAnimationFrame)")
    else:
        page.do(f"keyboard.{action}", argument)


@pytest.fixture
def tour(browse):
    """What the graph shows at first and after each step. See flame.js."""
    look = Path(__file__).with_name("flame.js").read_text().partition("export default")[2]

    def run(svg, *steps, **options):
        page = browse(svg, ready=None, viewport={"width": WINDOW_PX, "height": 600}, **options)
        views = [page.run(look)]
        for step in steps:
            take_step(page, views[-1], *step)
            views.append(page.run(look))
        return views

    return run


def frames(view):
    return {frame["label"]: frame for frame in view["frames"]}


def width_pct(view, label, graph_px=GRAPH_PX):
    return round(100 * frames(view)[label]["width"] / graph_px)


@pytest.mark.lengthy
def test_frames_are_as_wide_as_their_share_in_any_window(draw, tour):
    first, hovered, wide = tour(draw(STACKS), ("hover", "parse_header"), ("resize", 3000))
    shares = {"all": 100, "main": 100, "forward": 60, "parse_header": 40, "parse": 25, "write": 20}
    assert {label: width_pct(first, label) for label in shares} == shares
    assert {label: width_pct(wide, label, 3 * GRAPH_PX) for label in shares} == shares
    assert frames(first)["sys_write"]["x"] == pytest.approx(10 + 0.4 * GRAPH_PX, abs=1)

    assert all(frame["fits"] for frame in first["frames"])
    assert any(label.startswith("a_name") and label.endswith("…") for label in frames(first))
    assert "a_name_that_is_far_too_long_for_its_frame" in frames(wide)

    assert first["details"] is None
    name, module, total, own = hovered["details"]
    assert (name, module) == ("parse_header", "app, inlined into its caller")
    assert total.startswith("40") and "400 samples" in total and "400 samples" in own


@pytest.mark.lengthy
def test_zoom_search_and_reset_with_the_mouse(draw, tour):
    first, zoomed, _, found, nothing, reset = tour(
        draw(STACKS),
        ("click", "forward"),
        ("press", "/"),
        ("type", "PARSE"),
        ("type", "("),
        ("button", "Reset"),
    )
    assert [width_pct(zoomed, label) for label in ("main", "forward", "write")] == [100, 100, 33]
    assert "parse" not in frames(zoomed)
    # parse calls itself, and counts once.
    assert found["matched"].startswith("65.0%")
    assert frames(found)["parse_header"]["paint"] != frames(first)["parse_header"]["paint"]
    assert nothing["matched"] == "No match"
    assert reset == first


@pytest.mark.lengthy
def test_keyboard_alone(draw, tour):
    keys = ["ArrowDown"] * 3 + ["ArrowRight", "ArrowLeft", "ArrowUp", "ArrowDown", "Enter"]
    first, *moves, reset = tour(draw(STACKS), *[("press", key) for key in [*keys, "Escape"]])
    visited = [view["details"][0] for view in moves]
    assert visited == ["all", "main", "forward", "parse", "forward", "main", "forward", "forward"]
    assert width_pct(moves[-1], "forward") == 100
    assert reset == first


@pytest.mark.lengthy
def test_modules_kernel_and_inlining_can_be_told_apart_without_script(draw, tour):
    svg = draw(STACKS)
    (light,) = tour(svg, javaScriptEnabled=False)
    (dark,) = tour(svg, javaScriptEnabled=False, colorScheme="dark")
    assert light["background"] != dark["background"]
    for view in light, dark:
        paint = {label: frame["paint"] for label, frame in frames(view).items()}
        assert paint["main"] == paint["forward"]
        assert len({paint[label] for label in ("main", "parse_header", "write", "sys_write")}) == 4
        assert width_pct(view, "forward") == 60
        assert not view["hasControls"]


@pytest.mark.lengthy
def test_names_stay_text(draw, tour):
    names = ["</script><img src=x onerror=alert(1)>", "]]>", "'\"&amp;<!--", "bad\udcff\x1b"]
    stacks = [(1, *(f"0 /lib/<img>]]>&.so {name}" for name in names))]
    svg = draw(stacks, command="<script>alert(2)</script>")
    assert len(ElementTree.parse(svg).findall(f".//{SVG}script")) == 1

    first, hovered = tour(svg, ("hover", names[0]))
    assert list(frames(first)) == ["all", *names[:3], "bad\ufffd\ufffd"]
    assert hovered["details"][:2] == [names[0], "<img>]]>&.so"]
    assert "img" not in hovered["tags"]


def test_frames_too_small_to_see_are_left_out_and_the_graph_says_so(draw):
    svg = draw([(20000, MAIN, PARSE), (3, MAIN, "0 /bin/app thrice"), (1, MAIN, "0 /bin/app once")])
    titles = [title.text.splitlines() for title in ElementTree.parse(svg).iter(f"{SVG}title")]
    assert [title[0] for title in titles] == ["all", "main", "parse", "thrice"]
    assert titles[-1][2] == "<0.1% with what it calls (3 samples)"
    assert "Frames under 0.01% are left out" in svg.read_text()


def test_a_recording_without_samples_says_so(draw):
    assert "0 samples" in "".join(ElementTree.parse(draw([])).getroot().itertext())
