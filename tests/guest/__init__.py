"""Tests that need a machine of their own: whole-system recording, kernel settings, a PMU.

A test names a guest and a shell script, and is given the folder that the script ran in:

    from guest import X86_64

    @X86_64.runs("whystall record -a -d 1 -o run.why")
    def test_whole_system(outcome):
        assert report(outcome / "run.why")["profile"]["samples"] > 0

Each guest boots once, for all the selected tests. A script runs as root under `sh -e`, with
BusyBox, whystall, programs/*.c and the functions in case.sh. Its output is in the file `log`.
"""

import pytest

from .machines import ARM64, X86_64

__all__ = ["ARM64", "X86_64", "outcome"]

# For each guest {test: folder}, or the exception, so that a failed boot is not tried again.
boots = {}


def boot(guest, tests, folder):
    marks = {test.nodeid: test.get_closest_marker("guest") for test in tests}
    cases = {test: mark.args[1] for test, mark in marks.items() if mark and mark.args[0] is guest}
    try:
        return dict(zip(cases, guest.run(list(cases.values()), folder)))
    except Exception as error:
        return error


@pytest.fixture
def outcome(request, tmp_path_factory):
    guest, _ = request.node.get_closest_marker("guest").args
    if reason := guest.obstacle():
        pytest.skip(reason)
    if guest not in boots:
        boots[guest] = boot(guest, request.session.items, tmp_path_factory.mktemp(guest.arch))
    if isinstance(boots[guest], Exception):
        raise boots[guest]
    folder = boots[guest][request.node.nodeid]
    print((folder / "log").read_text(errors="replace"))
    assert (folder / "status").read_text() == "0\n", "the script failed in the guest"
    return folder
