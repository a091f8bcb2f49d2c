import os
import shutil
import tempfile
from pathlib import Path

import pytest
import support
from browser import browse, chromium  # noqa: F401 (for pytest)
from guest import outcome  # noqa: F401 (for pytest)
from harness import NOBODY, WHYSTALL, report, whystall
from sshd import hosts  # noqa: F401 (for pytest)


@pytest.fixture
def recording(tmp_path):
    return tmp_path / "run.why"


@pytest.fixture
def record(recording):
    """Records with these arguments into `recording`, and returns the JSON report."""

    def run(*args, **options):
        whystall("record", "-o", recording, *args, **options)
        return report(recording)

    return run


class Unprivileged:
    """A user who is not root, with a folder of their own and a whystall they can run."""

    def __init__(self, folder):
        self.folder = folder
        self.options = {"cwd": folder}
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            self.options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        self.binary = self.copy(WHYSTALL)

    def copy(self, path):
        return Path(shutil.copy(path, self.folder))

    def whystall(self, *args, **options):
        return whystall(*args, binary=self.binary, **self.options, **options)


@pytest.fixture
def unprivileged():
    with tempfile.TemporaryDirectory() as folder:
        yield Unprivileged(Path(folder))


@pytest.fixture(scope="session", autouse=True)
def tracepoints_in_use():
    with support.tracepoints_in_use():
        yield
