#!/usr/bin/env python3
"""Time `shiftvet check` on a repository of mostly unrelated files, beside `grep -r` over the same tree.

usage: repository.py BINARY

Needs PyYAML, git, GNU time, and a release build. Prints a Markdown table.
"""

import pathlib
import subprocess
import sys
import tempfile

from fleet import machine_sets, measure, roomy_facts

UNRELATED = 50_000
DEFINITIONS = 500
FILES_A_FOLDER = 20
RUNS = 11


def deployment(index: int) -> str:
    """About 1.5 kB."""
    variables = "".join(f"        - name: SETTING_{number}\n          value: value-{index}\n" for number in range(20))
    return (
        f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app-{index}\n  namespace: team-{index % 97}\n"
        f"spec:\n  replicas: 2\n  selector:\n    matchLabels: {{app: app-{index}}}\n  template:\n    metadata:\n"
        f"      labels: {{app: app-{index}}}\n    spec:\n      containers:\n      - name: app\n"
        f"        image: registry.example.com/app:{index}\n        env:\n{variables}"
    )


def write_tree(root: pathlib.Path) -> None:
    for index in range(UNRELATED):
        number = index // FILES_A_FOLDER
        folder = root / "apps" / f"team-{number % 50}" / f"app-{number}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{index}.yaml").write_text(deployment(index))
    for index, document in enumerate(machine_sets(DEFINITIONS)):
        folder = root / "clusters" / f"cluster-{index // FILES_A_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{index}.yaml").write_text(document)
    (root / ".gitignore").write_text("/out/\n*.log\n")


def compare(label: str, binary: str, root: pathlib.Path, facts: list[str]) -> str:
    files = UNRELATED + DEFINITIONS
    grep = ["grep", "-rl", "--exclude-dir=.git", "machine.openshift.io", str(root)]
    theirs = measure(f"`grep -r`, {label}", files, RUNS, grep, "499.yaml")
    ours = measure(f"shiftvet, {label}", files, RUNS, [binary, "check", str(root), *facts], f"{DEFINITIONS} objects")
    return f"{label}: {ours.cpu / theirs.cpu:.1f} times the CPU of grep."


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        root = pathlib.Path(name) / "repository"
        facts = roomy_facts(root.parent)
        write_tree(root)
        print("| Work | Wall s | CPU s | CPU µs a file | Peak MB |\n|---|---|---|---|---|")
        ratios = [compare("a plain folder", binary, root, facts)]
        subprocess.run(["git", "init", "--quiet", root], check=True)
        subprocess.run(["git", "-C", root, "add", "."], check=True)
        ratios.append(compare("a git checkout", binary, root, facts))
    print("", *ratios, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
