"""The tables of src/cli/cli.h, read out of the linked program, which a cross build cannot run."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

POINTER_BYTES = 8
OPTION_BYTES = 4 * POINTER_BYTES
CLI_LONG_ONLY = 256
SHT_RELA = 4
RELATIVE = {8, 1027}  # R_X86_64_RELATIVE, R_AARCH64_RELATIVE


class Option(NamedTuple):
    letter: str
    name: str
    argument: str
    help: str


class Command(NamedTuple):
    name: str
    summary: str
    usage: str
    options: list[Option]
    examples: str
    usage_status: int
    details: str


class Section(NamedTuple):
    name: int
    kind: int
    address: int
    offset: int
    size: int


class Program:
    """An ELF file's memory, as it would be if loaded where it was linked."""

    def __init__(self, path: Path) -> None:
        self.file = path.read_bytes()
        start, step, total, names = struct.unpack_from("<40xQ10xHHH", self.file)
        listed = [Section(*struct.unpack_from("<II8xQQQ", self.file, start + i * step))
                  for i in range(total)]
        self.sections = {self.text_at(listed[names].offset + s.name): s for s in listed}
        self.relocated = {
            address: addend
            for s in listed if s.kind == SHT_RELA
            for address, kind, addend in struct.iter_unpack("<QI4xq", self.file[s.offset:][:s.size])
            if kind in RELATIVE
        }

    def text_at(self, offset: int) -> str:
        return self.file[offset:self.file.index(0, offset)].decode()

    def offset(self, address: int) -> int:
        return next(s.offset + address - s.address for s in self.sections.values()
                    if 0 < s.address <= address < s.address + s.size)

    def number(self, address: int, size: int = 4) -> int:
        start = self.offset(address)
        return int.from_bytes(self.file[start:start + size], "little")

    def pointer(self, address: int, field: int) -> int:
        address += field * POINTER_BYTES
        return self.relocated.get(address) or self.number(address, POINTER_BYTES)

    def text(self, address: int, field: int) -> str:
        pointer = self.pointer(address, field)
        return self.text_at(self.offset(pointer)) if pointer else ""


def read_options(program: Program, table: int) -> Iterator[Option]:
    for row in takewhile(lambda row: program.pointer(row, 1), count(table, OPTION_BYTES)):
        key = program.number(row)
        letter = chr(key) if key < CLI_LONG_ONLY else ""
        yield Option(letter, *(program.text(row, field) for field in (1, 2, 3)))


def read_commands(path: Path) -> Iterator[Command]:
    program = Program(path)
    table = program.sections[".commands"].address
    for command in takewhile(bool, (program.pointer(table, i) for i in count())):
        yield Command(
            name=program.text(command, 0),
            summary=program.text(command, 1),
            usage=program.text(command, 2),
            options=list(read_options(program, program.pointer(command, 3))),
            examples=program.text(command, 4),
            usage_status=program.number(command + 5 * POINTER_BYTES + 4),
            details=program.text(command, 7),
        )
