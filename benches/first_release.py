#!/usr/bin/env python3
"""Check 10,000 MachineSets with this build and with the first release in turn, and compare their CPU.

usage: first_release.py BINARY FIRST_BINARY

Needs PyYAML, GNU time, and release builds of this tree and of ae16743. Prints a Markdown table.
"""

import pathlib
import statistics
import sys
import tempfile

from fleet import machine_sets, once, roomy_facts, write_files, write_stream

# The first release has no GCP.
CLOUDS = ["aws", "azure", "openstack"]
SETS = 10_000
RUNS = 21


def compare(label: str, binaries: list[str], arguments: list[str]) -> None:
    # The two take turns, so that a busy moment of the machine falls on both.
    pairs = [[once([binary, *arguments], f"{SETS} objects") for binary in binaries] for _ in range(RUNS)]
    own, first = (statistics.median(cost.cpu for cost in costs) for costs in zip(*pairs))
    print(f"| {label} | {first:.2f} | {own:.2f} | {own / first:.2f} |", flush=True)


def main(binary: str, first_binary: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = pathlib.Path(name)
        facts = roomy_facts(work, CLOUDS)
        stream = write_stream(work / "all.yaml", machine_sets(SETS, CLOUDS))
        write_files(work / "files", machine_sets(SETS, CLOUDS))

        print("| 10,000 MachineSets | CPU s: first release | CPU s: this one | Ratio |\n|---|---|---|---|")
        compare("One stream", [binary, first_binary], ["check", stream, *facts])
        compare("10,000 files", [binary, first_binary], ["check", str(work / "files"), *facts])


if __name__ == "__main__":
    main(*sys.argv[1:])
