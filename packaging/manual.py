"""Writes the manual pages from the program's own tables. Usage: manual.py PROGRAM VERSION FOLDER"""

from __future__ import annotations

import re
import shutil
import sys
import textwrap
from pathlib import Path

from tables import Command, Option, read_commands

EXIT_USAGE = 2
SUMMARY = "tell why a packet-processing or low-latency program is slow"
DESCRIPTION = """\
whystall measures unmodified programs, DPDK dataplanes and NICs. It gives a verdict with its
evidence and the next thing to try, and says "cannot tell" sooner than guess. What it could not
measure is listed with the remedy. It changes no system setting.
"""
ENVIRONMENT = {
    "NO_COLOR": "If set, a terminal gets no colour.",
    "DEBUGINFOD_URLS": "Servers to ask for debug files. A distribution's defaults are asked only "
                       "if WHYSTALL_DEBUGINFOD is 1.",
}
STATUSES = {"0": "Success.", "1": "Failure.", "2": "The command line was wrong."}
LAUNCHER_STATUSES = {
    "0": "whystall ended the program, or did not launch it.",
    "125": "whystall failed, or the command line was wrong.",
    "126, 127": "The program cannot be run, or was not found.",
    "any other": "The launched program's own.",
}
GUIDES = "The guides and references are in share/doc/whystall, under the installation's prefix."


def roff(text: str) -> str:
    """Text that stays as it is typed, so that an example can be pasted."""
    marks = {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "~": r"\(ti", "^": r"\(ha"}
    escaped = "".join(marks.get(letter, letter) for letter in text.strip("\n"))
    return re.sub(r"(?m)^\.", r"\\&.", escaped)


def bold(text: str) -> str:
    return rf"\fB{roff(text)}\fR"


def with_placeholders(text: str) -> str:
    return re.sub(r"\b[A-Z]{2,}\b", r"\\fI\g<0>\\fR", roff(text))


def items(entries: list[tuple[str, str]]) -> str:
    return "\n".join(f".TP\n{tag}\n{roff(text)}" for tag, text in entries)


def terms(meanings: dict[str, str]) -> str:
    return items([(bold(term), meaning) for term, meaning in meanings.items()])


def example(lines: str) -> str:
    return f".EX\n{roff(textwrap.dedent(lines))}\n.EE"


def option_item(option: Option) -> tuple[str, str]:
    names = [bold(f"-{option.letter}")] if option.letter else []
    tag = ", ".join([*names, bold(f"--{option.name}")])
    return f"{tag} {with_placeholders(option.argument)}".rstrip(), option.help


def command_page(command: Command) -> dict[str, str]:
    options = [*command.options, Option("h", "help", "", "show the options, with examples")]
    return {
        "NAME": roff(f"whystall-{command.name} - {command.summary}"),
        "SYNOPSIS": f"{bold(f'whystall {command.name}')} {with_placeholders(command.usage)}",
        "DESCRIPTION": roff(command.details),
        "OPTIONS": items([option_item(option) for option in options]),
        "EXIT STATUS": terms(STATUSES if command.usage_status == EXIT_USAGE else LAUNCHER_STATUSES),
        "EXAMPLES": example(command.examples),
        "SEE ALSO": f"{bold('whystall')}(1)",
    }


def main_page(commands: list[Command]) -> dict[str, str]:
    usages = ["COMMAND [OPTIONS]", "help [COMMAND]", "--version"]
    return {
        "NAME": roff(f"whystall - {SUMMARY}"),
        "SYNOPSIS": "\n.br\n".join(f"{bold('whystall')} {with_placeholders(u)}" for u in usages),
        "DESCRIPTION": roff(DESCRIPTION),
        "COMMANDS": items([(f"{bold(f'whystall-{c.name}')}(1)", c.summary) for c in commands]),
        "ENVIRONMENT": terms(ENVIRONMENT),
        "EXAMPLES": example("\n".join(c.examples.splitlines()[0] for c in commands)),
        "SEE ALSO": roff(GUIDES),
    }


def main(program: Path, version: str, folder: Path) -> None:
    commands = list(read_commands(program))
    pages = {f"whystall-{command.name}": command_page(command) for command in commands}
    pages["whystall"] = main_page(commands)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, sections in pages.items():
        head = f'.TH {roff(name.upper())} 1 "" "whystall {version}" "whystall manual"\n.nh\n.ad l\n'
        body = "".join(f".SH {title}\n{text}\n" for title, text in sections.items() if text)
        (folder / f"{name}.1").write_text(head + body)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
