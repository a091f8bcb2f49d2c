"""serve, in a real browser."""

import contextlib
import shlex
import shutil
import subprocess

import pytest
from dpdk import needs_dpdk, pmd_command, run_folder
from harness import WHYSTALL, program, report, running, wait_until, whystall
from pages import assert_row
from serving import HOSTILE, await_state, serve

pytestmark = [pytest.mark.lengthy, pytest.mark.patient]
THREAD = "</script><img>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    whystall("record", "-o", folder / "run.why", "--", program("report/phases"), 0.5, THREAD)
    shutil.copy(folder / "run.why", folder / HOSTILE)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with run_folder() as env, serve(folder, env=env) as server:
        yield server


@pytest.fixture(scope="module", autouse=True)
def idlers(server):
    """Opened before the browser's tests, so that nobody waits for their time to run out."""
    with server.connect() as stranger, contextlib.closing(server.send("jobs")) as known:
        known.getresponse().read()
        yield stranger, known.sock


@pytest.fixture(scope="module")
def tab(chromium, server):
    """The tests share it, since a new tab costs three times what a visit does."""
    page = chromium.open(server.url)
    yield page
    page.do("close")


@pytest.fixture
def page(tab):
    yield tab
    tab.run("() => sessionStorage.clear()")


def visit(page, url, ready):
    page.do("goto", url)
    page.do("waitForSelector", ready)


def await_verdict(page, result):
    def is_shown():
        is_settled = not page.text("#served .busy") and not page.texts(".whole-run")
        return is_settled and page.text(".headline") == result["verdict"]["summary"]

    wait_until(is_shown, result["verdict"]["summary"])


def test_from_the_list_to_a_fresh_verdict_for_a_range_and_a_thread(page, server, folder):
    path = folder / "run.why"
    whole = report(path)
    visit(page, server.url, "#recordings")
    page.do("fill", "[aria-label=Filter]", "onerror")
    (row,) = page.table("recordings")
    assert (row["name"], row["state"]) == (HOSTILE, "complete")
    assert row["command"] == whole["run"]["command"]
    assert not page.texts("img")
    page.do("click", "#recordings [data-key=command]")
    await_verdict(page, whole)
    assert page.text("#served .file-name") == HOSTILE

    page.drag(0.05, 0.32)
    options = ["--to", page.state()["to"], "--from", page.state().get("from", 0)]
    part = report(path, *options)
    assert part["verdict"]["summary"] != whole["verdict"]["summary"]
    await_verdict(page, part)
    assert_row(page.table("hottest")[0], part["profile"]["functions"][0], "self_pct")
    assert_row(page.table("threads")[0], part["threads"][0], "cpu_pct", "involuntary_switches")

    page.do("click", f"#timeline [data-focus='thread {whole['run']['pid']}']")
    await_verdict(page, report(path, *options, "--thread", whole["run"]["pid"]))
    page.do("fill", "[aria-label='Filter rows']", THREAD)
    page.do("click", "#timeline .left-out button")
    await_verdict(page, report(path, *options, "--thread", THREAD))
    assert THREAD in page.text(".filters") and not page.texts("img")

    zoom_twice = """() => {
        const [real, signals] = [fetch, []];
        fetch = (path, options) => (signals.push(options.signal), real(path, options));
        for (const to of [0.15, 0.25]) {
            history.replaceState(null, "", `#to=${to}`);
            dispatchEvent(new PopStateEvent("popstate"));
        }
        return signals.map(signal => signal.aborted);
    }"""
    assert page.run(zoom_twice) == [True, False]
    await_verdict(page, report(path, "--to", 0.25))


def test_one_file_opens_at_once_and_another_origin_gets_nothing(browse, server, folder):
    with serve(folder / "run.why") as other:
        # Without its policy, the page can stand for any other site.
        page = browse(other.url, "tab=bottom-up", ready="main[data-tab=bottom-up]", bypassCSP=True)
        assert not page.texts("#served a")
        post = "url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{}'}).catch(() => 0)"
        before = server.ask("jobs")
        with pytest.raises(AssertionError, match=server.prefix):
            page.run(post, f"{server.url}jobs")
        assert server.ask("jobs") == before
        with contextlib.suppress(AssertionError):  # the console may tell of the refusal late
            page.do("goto", "about:blank")


@needs_dpdk
def test_the_browser_launches_testpmd_follows_it_and_stops_it(page, server, folder):
    command = pmd_command("net_null0")[:-1]  # so it runs until its input ends
    visit(page, server.url, "#recordings")
    page.do("click", "main a:text-is('New recording')")
    page.do("fill", "[name=command]", shlex.join(command).replace(" -- ", " \\\n -- "))
    assert page.texts(".words span") == command
    page.do("fill", "[name=duration]", "")
    page.do("fill", "[name=name]", "pmd")
    page.do("click", "text=Start recording")
    page.do("waitForSelector", "#ports")
    await_state(page, "recording")

    visit(page, f"{server.url}#tab=new", "form")
    page.do("click", "text=A running process")
    page.do("waitForSelector", "[data-table=processes]")
    rows = page.table("processes")
    pid = str(server.ask("recordings/pmd.why/report")["run"]["pid"])
    place = [row["pid"] for row in rows].index(pid)
    assert all(row["name"].endswith("DPDK") for row in rows[:place + 1])

    page.go_to("Recordings")
    page.do("click", "#running a:text-is('pmd.why')")
    page.do("click", "#served button:text-is('Stop')")
    await_state(page, "complete")
    result = report(folder / "pmd.why")
    await_verdict(page, result)
    wait_until(lambda: "incomplete" not in page.text("#run"), "the last figures")
    assert_row(page.table("queues")[0], result["dpdk"]["queues"][0], "polls", "rx_pps")
    page.do("click", "button:text-is('Output')")
    assert "Forward statistics" in page.text(".output")


def test_an_error_leads_back_to_the_form_and_a_picked_process_is_timed(page, server, folder):
    visit(page, f"{server.url}#tab=new", "form")
    page.do("fill", "[name=command]", "no-such-program \"it's\" $HOME a\\b '")
    assert "not closed" in page.text(".words")
    page.do("type", "[name=command]", " '")
    page.do("uncheck", "[name=polls]")
    page.do("click", "text=Start recording")
    await_state(page, "failed")
    assert "run no-such-program" in page.text(".empty")
    assert "--no-probes" in server.ask("jobs")["jobs"][-1]["command"]

    page.do("click", "text=try again")
    page.do("waitForSelector", "form")
    assert page.texts(".words span") == ["no-such-program", "it's", "$HOME", "a\\b", " "]
    with running(program("report/phases"), 100, "picked") as target:
        page.do("click", "text=A running process")
        assert not page.do("isChecked", "[name=polls]")
        page.do("fill", "#target [type=search]", f"{target.pid} phases")
        page.do("click", f"[data-key=pid]:text-is('{target.pid}')")
        page.do("check", "[name=calls]")
        for name, value in ("call", "crunch"), ("duration", "0.3"), ("name", "run"):
            page.do("fill", f"[name={name}]", value)
        with pytest.raises(AssertionError, match="409"):
            page.do("click", "text=Start recording")
            page.do("waitForSelector", ".alert")
        assert "there already" in page.text(".alert")
        page.do("fill", "[name=name]", "timed")
        page.do("click", "text=Start recording")
        await_state(page, "complete")
    result = report(folder / "timed.why")
    assert result["run"]["pid"] == target.pid and "profile" not in result
    page.do("waitForSelector", "#calls")
    wait_until(lambda: "incomplete" not in page.text("#run"), "the last figures")
    assert_row(page.table("timed")[0], result["calls"][0], "count", "p50_ns")


def test_the_machine_is_not_written_into_unless_that_is_ticked(page, server):
    """The recorder refuses this duration, so nothing of the machine is recorded."""
    visit(page, f"{server.url}#tab=new", "form")
    page.do("click", "text=The machine")
    page.do("uncheck", "[name=counters]")
    page.do("check", "[name=peak]")
    page.do("fill", "[name=duration]", "soon")
    page.do("press", "[name=duration]", "Enter")
    await_state(page, "failed")
    assert "not 'soon'" in page.text(".empty")
    assert server.ask("jobs")["jobs"][-1]["command"].split()[4:] == [
        "--duration=soon", "--all", "--no-probes", "--topdown=0", "--peak"]


def test_another_recorders_file_appears_and_is_followed_even_when_replaced(page, server, folder):
    path = folder / "live.why"
    # That a job failed under this name says nothing of the file.
    assert server.finished(server.start(name=path.name))["state"] == "failed"
    visit(page, f"{server.url}#find=live", "#recordings")
    command = [WHYSTALL, "record", "-o", path, "--", "cat"]

    def seconds(selector):
        return float(page.text(selector).split()[0])

    with running(*command, stderr=subprocess.DEVNULL) as recorder:
        page.do("click", "tr:has(.state:text-is('recording')) a")
        page.do("waitForSelector", ".headline")
        assert "Stop" not in page.text("#served")
        page.do("click", "text=Pause view")
        paused_s = seconds(".run span")
        wait_until(lambda: seconds(".progress") > paused_s + 0.9, "the run to grow")
        assert seconds(".run span") == paused_s
        page.do("click", "text=Pause view")
        wait_until(lambda: seconds(".run span") > paused_s, "the page to follow")
        recorder.communicate()
    await_state(page, "complete")
    wait_until(lambda: "incomplete" not in page.text("#run"), "the last figures")
    assert seconds(".run span") == pytest.approx(report(path)["run"]["duration_s"], abs=0.006)

    come_back = "() => document.dispatchEvent(new Event('visibilitychange'))"
    shutil.copy(folder / "run.why", path)
    page.run(come_back)
    await_verdict(page, report(path))
    path.unlink()
    page.run(come_back)
    assert "moved or deleted" in page.text(".alert")


def test_idle_connections_are_closed(idlers):
    assert [each.recv(1) for each in idlers] == [b"", b""]
