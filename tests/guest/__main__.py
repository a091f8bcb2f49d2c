"""Downloads and builds what the guests need, while other tests run."""

from .machines import ARM64, X86_64

for guest in ARM64, X86_64:
    if not guest.obstacle():
        guest.prepare()
