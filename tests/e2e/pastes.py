"""Other tools' output, saved and passed on in the ways that people do."""

import json

from harness import whystall

MANGLES = {
    "crlf and byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "quoted twice": lambda text: "".join(f"> > {line}\n" for line in text.splitlines()),
    "coloured": lambda text: "".join(f"\x1b[1;32m{line}\x1b[0m\n" for line in text.splitlines()),
    "in a mail": lambda text: (
        "Hi,\n\n4 queues are enough, I think. Here is\n2 runs-worth of output:\n\n"
        f"[root@dut ~]# ./measure.sh\n{text}[root@dut ~]# \n\nThanks\n"
    ),
    "no-break spaces": lambda text: text.replace("  ", "\u00a0 "),
    "no last line end": lambda text: text.rstrip("\n"),
}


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
