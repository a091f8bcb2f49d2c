"""Two hosts in one recording. One's clock is a day ahead, and its program starts its work later."""

import json
import re

import pytest
from harness import folded, report, wait_until, whystall
from serving import await_state, serve
from sshd import AHEAD_S, needs_ssh, write
from test_explain import figure_keys, unexplained

pytestmark = [needs_ssh, pytest.mark.lengthy, pytest.mark.patient]

# A call's start is read from the cycle counter, and put on the host's own clock afterwards.
TIMING_ERROR_NS = 50_000

BY_TURNS = """#!/bin/sh
read -r _ ahead _ </proc/self/timens_offsets
echo "$USER is ahead by $ahead" >&2
[ "$USER" = late ] && exec meet 500
exec meet 150  # the page draws no timeline for under 0.3 s
"""


@pytest.fixture(scope="module")
def both(hosts, tmp_path_factory):
    """The recording, what `record` said, and when each host's call began by the time of day."""
    path = tmp_path_factory.mktemp("both") / "run.why"
    write(hosts.bare / "bin" / "by-turns", BY_TURNS, 0o755)
    result = whystall("record", "-o", path, "--ssh", "bare", "--ssh", "late", "-F", 999,
                      "--call", "meet:meet", "--call-later", "--threshold", "1ms", "by-turns",
                      env=hosts.env)
    began = {name: (int(before), int(entered))
             for name, before, entered in map(str.split, result.stdout.splitlines())}
    return path, result.stderr, began


def test_their_clocks_differ_and_are_lined_up_within_the_stated_error(both):
    path, said, began = both
    assert "bare is ahead by 0\n" in said and f"late is ahead by {AHEAD_S}\n" in said
    bare, late = report(path)["hosts"]
    (first,), (second,) = (host["calls"][0]["outliers"] for host in (bare, late))
    apart_ns = (second["time_s"] - first["time_s"]) * 1e9
    error_ns = bare["host"]["clock_error_ns"] + late["host"]["clock_error_ns"] + TIMING_ERROR_NS
    least_ns, most_ns = began["late"][0] - began["bare"][1], began["late"][1] - began["bare"][0]
    assert least_ns - error_ns <= apart_ns <= most_ns + error_ns
    assert TIMING_ERROR_NS < error_ns < second["duration_ns"]
    assert min(host["run"]["from_s"] for host in (bare, late)) == 0

    during = ["--from", second["time_s"], "--to", second["time_s"] + second["duration_ns"] / 1e9]
    samples = [sum(count for stack, count in folded(path, "--host", "late", *part).items()
                   if "meet" in stack) for part in ([], during)]
    assert samples[0] > 50 and samples[1] >= 0.95 * samples[0]


def test_each_host_has_its_own_threads_and_verdict(both):
    path, said, _ = both
    whole = report(path)
    assert [host["host"]["name"] for host in whole["hosts"]] == ["bare", "late"]
    bare, late = ({thread["tid"] for thread in host["threads"]} for host in whole["hosts"])
    assert bare and late and not bare & late
    assert all(host["verdict"]["limit"] and host["run"]["complete"] for host in whole["hosts"])
    assert report(path, "--host", "late") == whole["hosts"][1]
    assert not unexplained([*figure_keys([whole["timeline"], whole["hosts"][0]["host"]])], 4)

    for host in whole["hosts"]:
        (call,) = host["calls"][0]["outliers"]
        busiest = max((step for step in whole["timeline"] if step["host"] == host["host"]["name"]),
                      key=lambda step: step.get("cpus", 0))
        assert busiest["from_s"] < call["time_s"] + call["duration_ns"] / 1e9
        assert busiest["to_s"] > call["time_s"]

    text = whystall("report", path).stdout
    assert "Timeline" in text and "Timeline" not in said
    for shown in text, said:
        assert shown.count("\nVerdict") == 2 and "== late ==" in shown
        assert re.search(r"^  late +[\d.]+ to [\d.]+ s +\+/- [\d.]+ [mu]s ", shown, re.MULTILINE)


def test_what_needs_one_host_asks_for_it(both):
    path = both[0]
    for args in ["export", "--format", "folded"], ["report", "--thread", "meet"], ["diff", path]:
        assert "give --host one of: bare, late" in whystall(*args, path, status=1).stderr
    assert "no host named 'x'" in whystall("report", "--host", "x", path, status=1).stderr
    assert json.loads(whystall("diff", "--json", "--host", "late", path, path).stdout)

    ends = [host["run"]["recorded_s"] for host in report(path)["hosts"]]
    assert len(report(path, "--from", sum(ends) / 2)["hosts"]) == 1


def test_the_page_has_both_on_its_timeline_and_shows_either(both, browse, tmp_path):
    whystall("report", "--html", tmp_path / "page.html", both[0])
    page = browse(tmp_path / "page.html")
    rows = page.table("hosts")
    assert [row["name"] for row in rows] == ["bare", "late"] and "±" in rows[1]["clock_error_ns"]
    assert {"bare: Threads", "late: Threads"} <= set(page.texts("#timeline .group .plain"))

    page.do("click", "header .hosts button:text-is('late')")
    assert page.state()["host"] == "late"
    bare, late = report(both[0])["hosts"]
    assert page.text("#verdict .headline") == late["verdict"]["summary"]
    assert page.texts(f"[data-track='threads/{late['run']['pid']}'] button")
    assert page.texts(f"[data-track='hosts/bare/threads/{bare['run']['pid']}']")
    page.go_to("Bottom-up")
    assert "churn" in page.text("main")


def test_the_served_form_records_on_hosts_and_analyses_one_hosts_threads(hosts, both, browse):
    path = both[0]
    late = report(path, "--host", "late")
    with serve(path.parent, env=hosts.env) as server:
        page = browse(server.url, "tab=new", ready="form")
        page.do("fill", "[name=command]", "echo $HOME")
        page.do("fill", "[name=ssh]", "bare, late")
        page.do("check", "[name=sudo]")
        page.do("click", "text=Start recording")
        await_state(page, "complete")
        (job,) = server.ask("jobs")["jobs"]
        assert "--ssh=bare --ssh=late" in job["command"] and "--sudo" in job["command"]
        assert job["output"].count("$HOME\n") >= 2
        (new,) = set(path.parent.glob("*.why")) - {path}
        assert server.ask(f"recordings/{new.name}/report") == report(new)
        assert server.ask("recordings/run.why/report?host=late") == late

        page = browse(server.url, ready="#recordings")
        page.do("click", "#recordings a:text-is('run.why')")
        page.do("click", "#hosts [data-key=name]:text-is('late')")
        page.drag(0, 0.3)
        page.do("click", f"#timeline [data-focus='thread {late['run']['pid']}']")
        part = report(path, "--host", "late", "--to", page.state()["to"],
                      "--thread", late["run"]["pid"])
        assert part["verdict"]["summary"] != late["verdict"]["summary"]
        wait_until(lambda: page.text("#verdict .headline") == part["verdict"]["summary"], "detail")
        assert "bare: Threads" in page.texts("#timeline .group .plain")
