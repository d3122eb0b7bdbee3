#!/usr/bin/env python3
"""Time `shiftvet check --facts` on fleets whose text does not fit in memory, and take its peak memory.

usage: large_fleet.py BINARY

Needs PyYAML, GNU time, a release build, and 5 GB of temporary space. Prints a Markdown table.
"""

import itertools
import pathlib
import sys
import tempfile

from fleet import machine_sets, once, roomy_facts, write_stream

# Files, MachineSets in each, and the replicas of each set.
FLEETS = [(100, 1000, 0), (1000, 1000, 0), (1000, 1000, 1), (1_000_000, 1, 0)]
FILES_IN_A_FOLDER = 1000


def write_fleet(root: pathlib.Path, files: int, each: int, replicas: int) -> None:
    documents = (text.replace("replicas: 0", f"replicas: {replicas}") for text in machine_sets(files * each))
    for index in range(files):
        folder = root / str(index // FILES_IN_A_FOLDER)
        folder.mkdir(parents=True, exist_ok=True)
        write_stream(folder / f"{index}.yaml", itertools.islice(documents, each))


def main(binary: str) -> None:
    print("| MachineSets | Files | Replicas of each | Wall s | CPU s | Peak MB |\n|---|---|---|---|---|---|")
    for files, each, replicas in FLEETS:
        with tempfile.TemporaryDirectory() as name:
            work = pathlib.Path(name)
            write_fleet(work / "fleet", files, each, replicas)
            command = [str(pathlib.Path(binary).resolve()), "check", "fleet", *roomy_facts(work)]
            # No subnet has room for that many machines, which is an error.
            cost = once(command, f"{files * each} objects", work, codes=(0, 1) if replicas else (0,))
        figures = f"{cost.wall:.1f} | {cost.cpu:.1f} | {cost.megabytes:.0f}"
        print(f"| {files * each:,} | {files:,} | {replicas} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
