"""What comes from the table of options: --help, suggestions, the manual and completion."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, WHYSTALL, wait_until, whystall

pytestmark = pytest.mark.patient

SHELLS = {
    "bash": ("bash --norc", "source ./whystall"),
    "zsh": ("zsh -f", "fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}


def commands():
    return re.findall(r"^  (\w+) ", whystall().stdout, re.M)


def offers(*words):
    return [line.split("\t")[0] for line in whystall("--complete", *words).stdout.splitlines()]


@pytest.mark.lengthy
def test_help_explains_each_command_with_examples_that_use_real_options():
    for command in commands():
        text = whystall("help", command).stdout
        assert text == whystall(command, "--help").stdout
        _, _, details, options, examples = text.split("\n\n")
        assert details.endswith(".") and f"whystall {command}" in examples
        listed = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", options, re.M)
        assert [name for _, name in listed] + ["--help"] == offers(command, "-")
        for example in re.findall(rf"whystall {command}(.*?)(?: -- | \||$)", examples, re.M):
            assert set(re.findall(r" (--?[a-z][\w-]*)", example)) <= set(sum(listed, ()))


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
@pytest.mark.lengthy
def test_the_manual_says_all_that_help_does():
    def shown(name):
        command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", BUILD / f"packaging/man1/{name}.1"]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        assert not result.stderr
        return " ".join(result.stdout.split())

    overview = shown("whystall")
    for command in commands():
        assert f"whystall-{command}(1)" in overview
        page = shown(f"whystall-{command}")
        for line in whystall(command, "--help").stdout.splitlines()[1:]:
            assert " ".join(re.sub(r"^(Usage|Options|Examples):", "", line).split()) in page
        assert (" 125 whystall failed" in page) == (command == "record")


@pytest.mark.parametrize("line, status, message", [
    ("tpo", 2, "unknown command 'tpo'; near matches: top;"),
    ("version", 2, "near matches: --version;"),
    ("help reprot", 2, "near matches: report;"),
    ("frobnicate", 2, "'frobnicate'; 'whystall --help'"),
    ("report --jsno x", 2, "unknown option --jsno; near matches: --json;"),
    ("report x -json", 2, "unknown option -j; near matches: --json;"),
    ("report --json -xy", 2, "unknown option -x; see"),
    ("report --json=yes", 2, "--json=yes takes no value"),
    ("report --html", 2, "--html needs a value"),
    ("top --windwo=5", 2, "unknown option --windwo; near matches: --window;"),
    ("record --no", 125, "near matches: --no-secondaries, --no-probes;"),
    ("top -p testpmd", 2, 'give -p "$(pidof testpmd)"'),
    ("check --pid=", 2, "the program is not running"),
    ("/dev/null", 2, "run: whystall report /dev/null"),
    ("report --html run.why", 2, "as in --html run.html run.why"),
    ("record --html x", 125, "it is an option of 'report'"),
])
def test_a_slip_gets_a_suggestion(line, status, message):
    assert message in whystall(*line.split(), status=status).stderr


@pytest.mark.parametrize("line, content", [
    ("record -F 0 -o - true", b"WHY"), ("diff --svg - stacks stacks", b"<svg"),
])
def test_a_dash_that_cannot_be_standard_output_is_a_file(line, content, tmp_path):
    (tmp_path / "stacks").write_text("main;work 3\n")
    assert "names the file ./-" in whystall(*line.split(), cwd=tmp_path).stderr
    assert content in (tmp_path / "-").read_bytes()


@pytest.mark.parametrize("line, offered", [
    ("record -d 5 -p ", ":pids"), ("check --nic ", ":interfaces"), ("top --ssh ", ":hosts"),
    ("report a.why --html ", ":files"), ("serve ", ":files"),
    ("diff --json ", ":files"), ("record -- -", ":programs"), ("record -d 5 ls -", ":files"),
    ("pcie --nic-model ", "mlx5"), ("explain ", "spin"), ("help ", "record"),
    ("export --format ", "pprof"), ("record -d ", None), ("nonesuch ", None),
])
def test_completion_knows_what_each_place_takes(line, offered):
    found = offers(*line.split(" "))
    assert offered in found if offered else not found


@pytest.mark.lengthy
@pytest.mark.parametrize("shell", SHELLS)
def test_a_real_shell_completes(shell, tmp_path):
    def tmux(*args):
        command = ["tmux", "-f", os.devnull, "-S", "socket", *args]
        return subprocess.check_output(command, text=True, cwd=tmp_path, env=environment)

    if not shutil.which(shell) or not shutil.which("tmux"):
        pytest.skip(f"needs {shell} and tmux")
    environment = {**os.environ, "PATH": f"{WHYSTALL.parent}:{os.environ['PATH']}", "HISTFILE": ""}
    name = "_whystall" if shell == "zsh" else "whystall"
    shutil.copy(ROOT / "packaging" / f"completion.{shell}", tmp_path / name)
    (tmp_path / "my run.why").touch()
    start, load = SHELLS[shell]
    tmux("new-session", "-d", "-x", "120", start)
    try:
        tmux("send-keys", f"{load}; echo loa''ded", "Enter")
        wait_until(lambda: "loaded" in tmux("capture-pane", "-p"), "the shell")
        for typed, completed in [
            ("squ", "squeeze"), ("report --ht", "report --html"),
            ("report my", r"report my\ run.why"),
            ("report --html=my", r"report --html=my\ run.why"),
            ("pcie --nic-model ker", "pcie --nic-model kernel"),
            ("squeeze --experiment=d", "squeeze --experiment=delay"),
            ("diff a.why@1-2 --fail", "diff a.why@1-2 --fail-on"),
            ("demo hot", "demo hot-function"), ("record -- whysta", "record -- whystall"),
            ("top --nic l", "top --nic lo"), ("explain ring\\ dr", r"explain ring\ drop"),
        ]:
            tmux("send-keys", "C-u", f"whystall {typed}", "Tab")
            wait_until(lambda: f"whystall {completed}" in tmux("capture-pane", "-p"), completed)
    finally:
        tmux("kill-server")
