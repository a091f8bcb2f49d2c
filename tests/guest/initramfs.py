"""A guest's only file system."""

import re
import shutil
import subprocess
from pathlib import Path


class Initramfs:
    def __init__(self, folder, library_root, triplet):
        self.folder = folder
        self.library_root = library_root
        self.library_folders = [Path("/lib", triplet), Path("/usr/lib", triplet)]

    def place(self, path):
        inside = self.folder / Path(path).relative_to("/")
        inside.parent.mkdir(parents=True, exist_ok=True)
        return inside

    def write(self, path, text):
        self.place(path).write_text(text)

    def copy(self, source, path):
        shutil.copy(source, self.place(path))

    def add_program(self, source, path=None):
        """Copies an ELF file, by default into /bin, with the libraries that it needs."""
        self.copy(source, path or f"/bin/{Path(source).name}")
        headers = subprocess.check_output(["readelf", "-Wld", source], env={"LC_ALL": "C"}).decode()
        for path in re.findall(r"program interpreter: (.+)\]", headers):
            self.add_library([Path(path)])
        for name in re.findall(r"Shared library: \[(.+)\]", headers):
            self.add_library([folder / name for folder in self.library_folders])

    def add_library(self, candidates):
        for path in candidates:
            if self.place(path).exists():
                return
            if (source := self.library_root / path.relative_to("/")).exists():
                return self.add_program(source, path)
        raise FileNotFoundError(f"{self.library_root} has no {candidates[0].name}")

    def pack(self, archive):
        paths = sorted(self.folder.rglob("*"))
        for path in paths:
            path.chmod(0o755)
        names = "\n".join(str(path.relative_to(self.folder)) for path in paths)
        command = ["cpio", "--create", "--quiet", "--format=newc", "--owner=0:0", "-O", archive]
        subprocess.run(command, input=names, text=True, cwd=self.folder, check=True)
