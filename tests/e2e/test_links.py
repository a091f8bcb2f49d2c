"""Files are created without following what another user has planted."""

import os
import stat
import subprocess

import pytest
from harness import NOBODY, needs_root, whystall

pytestmark = pytest.mark.patient


@pytest.fixture
def stacks(tmp_path):
    (tmp_path / "stacks").write_text("main;work 3\n")
    return tmp_path / "stacks"


@pytest.fixture
def export(stacks):
    return lambda path, **options: whystall("export", "--format", "folded", "-o", path, stacks,
                                            **options)


@pytest.fixture
def victim(tmp_path):
    """A file that must come through untouched, alone in its folder."""
    path = tmp_path / "private" / "victim"
    path.parent.mkdir()
    path.write_text("precious")
    yield path
    assert path.read_text() == "precious" and list(path.parent.iterdir()) == [path]


@pytest.fixture
def public(tmp_path):
    (tmp_path / "public").mkdir()
    (tmp_path / "public").chmod(0o1777)
    return tmp_path / "public"


def plant(link, target):
    link.symlink_to(target)
    os.lchown(link, NOBODY, NOBODY)
    return link


def test_what_users_do_on_purpose_works(export, tmp_path):
    assert export("/dev/stdout").stdout == "main;work 3\n"
    export(os.devnull)
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)) as fifo:
        export(tmp_path / "fifo")
        export(f"/dev/fd/{fifo.fileno()}", pass_fds=[fifo.fileno()])
        assert fifo.read() == 2 * "main;work 3\n"
    (tmp_path / "real").mkdir()
    (tmp_path / "folder").symlink_to("real")
    (tmp_path / "link").symlink_to("folder/../folder/new")
    export("link", cwd=tmp_path)
    os.link(tmp_path / "real" / "new", tmp_path / "twin")
    (tmp_path / "twin").write_text("a longer text than the export")
    export(tmp_path / "link")
    assert (tmp_path / "twin").read_text() == "main;work 3\n"
    whystall("record", "-F", 0, "-o", tmp_path / "folder" / "run.why", "true")
    assert stat.S_IMODE((tmp_path / "real" / "run.why").stat().st_mode) == 0o600


@needs_root
def test_standard_output_in_a_rootless_container(stacks, unprivileged):
    """Its top folder is its own root's, and /dev and /proc belong to no user that it knows."""
    script = """mkdir top; mount -t tmpfs none top; cp whystall stacks top
                for name in dev proc usr lib lib64; do
                    if [ -e /$name ]; then mkdir top/$name; mount --rbind /$name top/$name; fi
                done
                chroot top /whystall export --format folded -o /dev/stdout stacks >out"""
    unprivileged.copy(stacks)
    if subprocess.run(["unshare", "-rm", "true"], **unprivileged.options).returncode:
        pytest.skip("needs user namespaces")
    whystall("-rm", "sh", "-ec", script, binary="unshare", **unprivileged.options)
    assert (unprivileged.folder / "out").read_text() == "main;work 3\n"


@pytest.mark.parametrize("name, message", [
    ("loop", "Too many levels"), ("absent/x", "No such file"), ("stacks/x", "Not a directory"),
    (".", "Is a directory"), ("absent/", "No such file"),
])
def test_a_path_that_leads_nowhere_says_why(export, tmp_path, name, message):
    (tmp_path / "loop").symlink_to("loop")
    assert message in export(name, cwd=tmp_path, status=1).stderr


@needs_root
@pytest.mark.lengthy
def test_another_user_s_link_is_not_followed(stacks, public, victim):
    (public / "ours").symlink_to("file")
    paths = [plant(public / "file", victim), plant(public / "new", victim.with_name("new")),
             plant(public / "folder", victim.parent) / victim.name, public / "ours"]
    for path in paths:
        for command in (["export", "--format", "folded", "-o", path, stacks],
                        ["report", "--html", path, stacks],
                        ["diff", "--svg", path, stacks, stacks]):
            assert f"user {NOBODY} may have planted" in whystall(*command, status=1).stderr
    for path in paths[2], public / "folder" / "new.why":
        assert "planted" in whystall("record", "-o", path, "true", status=125).stderr
    assert "planted" in whystall("record", "--keep", "10s", "-o", paths[2], "true",
                                 status=125).stderr


@needs_root
def test_hard_links_and_files_left_in_wait_are_refused(export, public, victim):
    os.link(victim, public / "hard")
    os.mkfifo(public / "fifo")
    os.chown(public / "fifo", NOBODY, NOBODY)
    for name in "hard", "fifo":
        assert "planted" in export(public / name, status=1).stderr


@needs_root
def test_another_user_s_link_may_lead_to_their_own_and_sudo_s_anywhere(export, public, tmp_path):
    theirs = tmp_path / "theirs"
    theirs.mkdir()
    os.chown(theirs, NOBODY, NOBODY)
    export(plant(public / "folder", theirs) / "one")
    export(plant(public / "file", tmp_path / "two"), env={**os.environ, "SUDO_UID": str(NOBODY)})
    assert (theirs / "one").read_text() == (tmp_path / "two").read_text() == "main;work 3\n"
