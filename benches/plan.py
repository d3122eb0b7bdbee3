#!/usr/bin/env python3
"""Time `shiftvet plan` on a fleet with one changed file, beside `shiftvet check` on the same tree.

usage: plan.py BINARY

Needs PyYAML, git, GNU time, and a release build. Prints a Markdown table.
"""

import os
import pathlib
import subprocess
import sys
import tempfile

from fleet import CLOUDS, EXAMPLES, measure, roomy_facts

import yaml

CLUSTERS = 200
SETS = 3
RUNS = 11
GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]


def write_cluster(folder: pathlib.Path, cloud: str) -> None:
    """The example's control plane with its Machines, and copies of its MachineSet, each in a file."""
    *control_plane, workers = (EXAMPLES / cloud / "cluster.yaml").read_text().split("---\n")
    name = yaml.safe_load(workers)["metadata"]["name"]
    folder.mkdir(parents=True)
    (folder / "control-plane.yaml").write_text("---\n".join(control_plane))
    for index in range(SETS):
        (folder / f"workers-{index}.yaml").write_text(workers.replace(f"{name}\n", f"{name}-{index}\n"))


def write_fleet() -> None:
    pathlib.Path("facts").mkdir()
    roomy_facts(pathlib.Path("facts"))
    # Fifty clusters share each of the examples' subnets and allocation pools.
    for facts in pathlib.Path("facts").iterdir():
        wider = facts.read_text().replace('.0/24"', '.0/16"')
        facts.write_text(wider.replace('0.254"]', '9.254"]'))
    clusters = []
    for index in range(CLUSTERS):
        cloud = CLOUDS[index % len(CLOUDS)]
        write_cluster(pathlib.Path(f"clusters/c{index}"), cloud)
        clusters.append({"name": f"c{index}", "paths": [f"clusters/c{index}"], "account": cloud})
    accounts = {cloud: {"facts": f"facts/{cloud}.json"} for cloud in CLOUDS}
    pathlib.Path("shiftvet.yaml").write_text(yaml.safe_dump({"accounts": accounts, "clusters": clusters}))


def main(binary: str) -> None:
    binary = os.path.abspath(binary)
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        write_fleet()
        for arguments in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "The fleet"], ["gc", "--quiet"]):
            subprocess.run([*GIT, *arguments], check=True)
        changed = pathlib.Path("clusters/c0/workers-0.yaml")
        changed.write_text(changed.read_text().replace("replicas: 3", "replicas: 5"))

        print("| Work | Wall s | CPU s | CPU µs a cluster | Peak MB |\n|---|---|---|---|---|")
        check = measure("`check`", CLUSTERS, RUNS, [binary, "check"], f"in {CLUSTERS} clusters: 0 errors")
        plan = measure("`plan`", CLUSTERS, RUNS, [binary, "plan", "--base", "HEAD"], "2 machines made")
    print(f"\n`plan` takes {plan.wall / check.wall:.1f} times the time of `check`, and {plan.cpu / check.cpu:.1f} times the CPU.")


if __name__ == "__main__":
    main(*sys.argv[1:])
