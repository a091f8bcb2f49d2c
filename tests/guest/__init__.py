"""Tests that need a machine of their own: whole-system recording, kernel settings, a PMU.

A test names a guest and a shell script, and is given the folder that the script ran in:

    from guest import X86_64

    @X86_64.runs("whystall record -a -d 1 -o run.why")
    def test_whole_system(outcome):
        assert report(outcome / "run.why")["profile"]["samples"] > 0

Each guest boots once, for all the selected tests. A script runs as root under `sh -e`, with
BusyBox, whystall, programs/*.c and the functions in case.sh. Its output is in the file `log`.
"""

import collections
from concurrent.futures import ThreadPoolExecutor

import pytest

from .machines import ARM64, X86_64

__all__ = ["ARM64", "X86_64", "outcome"]

# For each guest, the future of {test: folder}. A failed boot is not tried again.
boots = {}


def boot(guest, cases, folder):
    return dict(zip(cases, guest.run(list(cases.values()), folder)))


def boot_all(tests, folders):
    """Side by side, since each keeps about one CPU busy."""
    cases = collections.defaultdict(dict)
    for test in tests:
        if (mark := test.get_closest_marker("guest")) and not mark.args[0].obstacle():
            cases[mark.args[0]][test.nodeid] = mark.args[1]
    with ThreadPoolExecutor() as pool:
        for guest in cases:
            boots[guest] = pool.submit(boot, guest, cases[guest], folders.mktemp(guest.arch))


@pytest.fixture
def outcome(request, tmp_path_factory):
    guest, _ = request.node.get_closest_marker("guest").args
    if reason := guest.obstacle():
        pytest.skip(reason)
    if not boots:
        boot_all(request.session.items, tmp_path_factory)
    folder = boots[guest].result()[request.node.nodeid]
    print((folder / "log").read_text(errors="replace"))
    assert (folder / "status").read_text() == "0\n", "the script failed in the guest"
    return folder
