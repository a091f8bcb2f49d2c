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


def rates(name="eth0", **counters):
    """What ethtool_stats.pl prints."""
    lines = [f"Ethtool({name:8}) stat: {count:12} ({count:15,}) <= {counter} /sec\n"
             for counter, count in counters.items() if count]
    return f"Show adapter(s) ({name}) statistics (ONLY that changed!)\n" + "".join(lines)
