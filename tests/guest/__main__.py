"""Downloads and builds what the guests and SSH hosts need, while other tests run."""

from sshd import can_serve

from . import debian
from .machines import ARM64, X86_64

if can_serve():
    debian.ssh_host()
for guest in ARM64, X86_64:
    if not guest.obstacle():
        guest.prepare()
