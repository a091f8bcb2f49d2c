"""Real sshds on loopback, in a root folder that holds only a few tools and their libraries.

They use neither the machine's sshd, nor its accounts, nor anyone's ~/.ssh.

    bare   root, shut in a folder that holds BusyBox and no library or loader at all
    late   the same, but in a time namespace whose clock is a day ahead
    plain  a user with dash, GNU's tools, sudo, a noisy login, and a noexec home and /tmp
    shut   a user who has not let our key in
"""

import contextlib
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, program, running, wait_until

PLAIN_UID = 4321
AHEAD_S = 86400
PASSWORD = "open sesame"
PASSWORD_HASH = "$5$tests$U4jQ190fVPeDzf0kbRCnUKnhaWDXu7TjFcInIPu3TY6"

UNPACKED = ROOT / ".cache" / "unpacked"
TOOLS = "chmod dash find head id mkdir mktemp mv rm rmdir sha256sum stat uname".split()

needs_ssh = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("ssh") or not (UNPACKED / "usr/sbin/sshd").exists(),
    reason="needs root, ssh and an unpacked sshd; see scripts/test")

ETC = {
    "passwd": f"""root:x:0:0::/:/bin/dash
sshd:x:100:100::/run/sshd:/bin/false
bare:x:0:0::/home:/bin/sh
late:x:0:0::/home:/bin/sh
plain:x:{PLAIN_UID}:100::/home/plain:/home/noisy
shut:x:4322:100::/:/bin/dash
""",
    "shadow": "".join(f"{name}:{PASSWORD_HASH}:::::::\n"
                      for name in ("root", "bare", "late", "plain", "shut")),
    "group": "root:x:0:\nusers:x:100:\n",
    "sudoers": "Defaults !lecture, !fqdn, timestamp_timeout=0, !syslog\nplain ALL=(ALL) ALL\n",
    "pam.d/sudo": "auth required pam_unix.so nodelay\naccount required pam_permit.so\n"
                  "session required pam_permit.so\n",
    "sshd_config": """ListenAddress 127.0.0.1
HostKey /etc/host_key
AuthorizedKeysFile /etc/keys/%u
AuthenticationMethods publickey
KexAlgorithms curve25519-sha256
StrictModes no
PidFile none
Match User bare,late
ChrootDirectory /home/bare
""",
}

# As csh and fish do, it understands a plain word and not sh's quotes.
NOISY_SHELL = """#!/bin/dash
printf 'Welcome!\\nno newline'
echo 'a warning at login' >&2
case $2 in *[!a-z/]*) exit 9 ;; esac
exec "$2"
"""

ENTER = """
root=$1; shift
mount --bind "$root" "$root"
mount -o remount,bind,suid "$root"
for closed in tmp run home/plain; do mount -t tmpfs -o noexec none "$root/$closed"; done
mkdir -m 755 "$root/run/sshd"
for shared in proc sys dev; do
    mount --rbind /$shared "$root/$shared"
    mount --rbind /$shared "$root/home/bare/$shared"
done
exec chroot "$root" /usr/sbin/sshd -D -e -f /etc/sshd_config "$@"
"""


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Hosts:
    def __init__(self, folder):
        self.folder = folder
        self.bare = folder / "home" / "bare"
        self.env = {**os.environ, "PATH": f"{folder / 'client'}:{os.environ['PATH']}"}
        self.ports = {}
        for name, text in ETC.items():
            write(folder / "etc" / name, text, 0o440 if name == "sudoers" else 0o644)
        self.key = make_key(folder / "key")
        self.host_key = make_key(folder / "etc" / "host_key")
        for name in ("bare", "late", "plain"):
            write(folder / "etc" / "keys" / name, self.key)
        self.furnish()

    def copy_tools(self):
        """With what the loader would give them here, all in one folder that it searches."""
        root = self.folder
        own = ["usr/sbin/sshd", "usr/bin/sudo", "usr/libexec/sudo/sudoers.so"]
        files = {name: UNPACKED / name for name in own}
        files |= {f"usr/bin/{name}": shutil.which(name) for name in TOOLS}
        for name in "pam_unix.so", "pam_permit.so":
            module = next(Path("/lib").glob(f"{os.uname().machine}*/security/{name}"))
            files[module.relative_to("/")] = module
        folders = [UNPACKED / "usr/libexec/sudo", *UNPACKED.glob("usr/lib/*-linux-gnu")]
        needed = subprocess.check_output(["ldd", *files.values()], text=True,
                                         env={"LD_LIBRARY_PATH": ":".join(map(str, folders))})
        files |= {f"lib/{name}": path for name, path in re.findall(r"(\S+) => (/.*) \(", needed)}
        files |= {path[1:]: path for path in re.findall(r"\t(/\S+) \(", needed)}
        for name, source in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, root / name)
        (root / "usr/bin/sudo").chmod(0o4755)
        (root / "usr/bin/sh").symlink_to("dash")
        (root / "bin").symlink_to("usr/bin")

    def furnish(self):
        self.folder.chmod(0o755)
        self.copy_tools()
        write(self.folder / "home" / "noisy", NOISY_SHELL, 0o755)
        for name in ("proc", "sys", "dev"):
            (self.folder / name).mkdir()
            (self.bare / name).mkdir(parents=True)
        for path in ("run", "tmp", "home/plain", "home/bare/home", "home/bare/bin", "var/tmp"):
            (self.folder / path).mkdir(parents=True)
        (self.folder / "var" / "tmp").chmod(0o1777)
        subprocess.run([shutil.copy(UNPACKED / "bin" / "busybox", self.bare / "bin"), "--install",
                        self.bare / "bin"], check=True)
        shutil.copy(program("remote/meet"), self.bare / "bin")
        subprocess.run(["strip", "-o", self.bare / "bin" / "stripped", program("remote/meet")],
                       check=True)

    @contextlib.contextmanager
    def serve(self, name, *unshare):
        port = self.ports[name] = free_port()
        log = self.folder / f"{name}.log"
        command = ["unshare", "--mount", *unshare, "sh", "-ec", ENTER, "enter", self.folder,
                   "-p", port]
        with open(log, "w") as errors, running(*command, stderr=errors) as server:
            wait_until(lambda: "listening" in log.read_text() or server.poll(), "sshd")
            assert server.poll() is None, log.read_text()
            yield

    def introduce(self):
        """Puts first on PATH an ssh that knows these hosts and no others."""
        users = "\n".join(f"Host {name}\n    User {name}"
                          for name in ("bare", "late", "plain", "shut"))
        write(self.folder / "known_hosts", f"ours {self.host_key}")
        write(self.folder / "config", f"""
Host late
    Port {self.ports["late"]}
Host stranger
    HostKeyAlias stranger
{users}
Host *
    HostName 127.0.0.1
    Port {self.ports["usual"]}
    HostKeyAlias ours
    UserKnownHostsFile {self.folder}/known_hosts
    GlobalKnownHostsFile /dev/null
    StrictHostKeyChecking yes
    UpdateHostKeys no
    IdentityFile {self.folder}/key
    IdentityAgent none
    RequestTTY force
""")
        write(self.folder / "client" / "ssh",
              f'#!/bin/sh\nexec {shutil.which("ssh")} -F {self.folder}/config "$@"\n', 0o755)


@pytest.fixture(scope="session")
def hosts(tmp_path_factory):
    made = Hosts(tmp_path_factory.mktemp("hosts"))
    with made.serve("usual"), made.serve("late", "--time", f"--monotonic={AHEAD_S}"):
        made.introduce()
        yield made
