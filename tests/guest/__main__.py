"""Downloads and builds what the guests need, so that this can be done while other tests run."""

from .machines import ARM64, X86_64

for guest in ARM64, X86_64:
    if not guest.obstacle():
        guest.prepare()
