"""Other tools' output, saved to files and reported on."""

import json

from harness import whystall


def save(folder, *texts):
    paths = [folder / f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_bytes(text.encode())
    return paths


def imported(*args):
    """The JSON report of these options and files."""
    return json.loads(whystall("report", "--json", *args).stdout)


def refusal(*args):
    (line,) = whystall("report", *args, status=1).stderr.splitlines()
    return line
