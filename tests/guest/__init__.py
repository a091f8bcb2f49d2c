"""Tests that need a machine of their own: whole-system recording, kernel settings, a PMU.

A test names a guest and a shell script, and is given the folder that the script ran in:

    from guest import X86_64

    @X86_64.runs("whystall record -a -d 1 -o run.why")
    def test_whole_system(outcome):
        assert report(outcome / "run.why")["profile"]["samples"] > 0

Each guest boots once, for all the selected tests. A script runs as root under `sh -e`, with
BusyBox, whystall, programs/*.c and the functions in case.sh. Its output is in the file `log`.
"""

import functools

import pytest

from .machines import ARM64, X86_64

__all__ = ["ARM64", "X86_64", "outcome"]


@functools.cache
def boot(guest, session, folders):
    """Returns {test: folder}, or the exception, so that a failed boot is not tried again."""
    marks = {item.nodeid: item.get_closest_marker("guest") for item in session.items}
    cases = {test: mark.args[1] for test, mark in marks.items() if mark and mark.args[0] is guest}
    try:
        return dict(zip(cases, guest.run(list(cases.values()), folders.mktemp(guest.arch))))
    except Exception as error:
        return error


@pytest.fixture
def outcome(request, tmp_path_factory):
    guest, _ = request.node.get_closest_marker("guest").args
    if reason := guest.obstacle():
        pytest.skip(reason)
    folders = boot(guest, request.session, tmp_path_factory)
    if isinstance(folders, Exception):
        raise folders
    folder = folders[request.node.nodeid]
    log = (folder / "log").read_text(errors="replace")
    print(log)
    assert (folder / "status").read_text() == "0\n", f"the script failed in the guest:\n{log}"
    return folder
