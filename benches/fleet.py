#!/usr/bin/env python3
"""Time `shiftvet check --facts` on generated MachineSets, beside check-jsonschema on the same files.

usage: fleet.py BINARY MACHINESET_CRD

Needs `pip install check-jsonschema PyYAML`, GNU time, and a release build. Prints a Markdown table.
"""

import dataclasses
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import yaml

EXAMPLES = pathlib.Path(__file__).resolve().parent.parent / "examples"
CLOUDS = ["aws", "azure", "gcp", "openstack"]
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
}
PEER_FILES = 1000


@dataclasses.dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


def machine_sets(count: int, clouds: list[str] = CLOUDS) -> Iterator[str]:
    """The examples' MachineSets, each cloud in turn, under names of their own."""
    models = [(EXAMPLES / cloud / "cluster.yaml").read_text().split("---\n")[-1] for cloud in clouds]
    # No subnet has room for thousands.
    models = [re.sub(r"replicas: \d+", "replicas: 0", model) for model in models]
    named = [(model, yaml.safe_load(model)["metadata"]["name"]) for model in models]
    for index in range(count):
        model, name = named[index % len(named)]
        yield re.sub(f"{name}$", f"{name}-{index}", model, flags=re.MULTILINE)


def roomy_facts(folder: pathlib.Path, clouds: list[str] = CLOUDS) -> list[str]:
    """The flags for copies of the examples' facts that are fresh, and whose quotas hold any fleet."""
    flags = []
    for cloud in clouds:
        text = json.dumps(json.loads((EXAMPLES / cloud / "facts.json").read_text()))
        text = re.sub(r'("limit": |"L-\w+": \{"found": )\d+', r"\g<1>1000000000", text)
        text = re.sub(r'"recorded": "[^"]*"', time.strftime('"recorded": "%Y-%m-%dT%H:%M:%SZ"', time.gmtime()), text)
        (folder / f"{cloud}.json").write_text(text)
        flags.append(f"--facts={folder / cloud}.json")
    return flags


def write_stream(path: pathlib.Path, documents: Iterator[str]) -> str:
    with path.open("w") as file:
        file.writelines(f"---\n{document}" for document in documents)
    return str(path)


def write_files(folder: pathlib.Path, documents: Iterator[str]) -> list[str]:
    folder.mkdir()
    for index, document in enumerate(documents):
        (folder / f"{index}.yaml").write_text(document)
    return sorted(map(str, folder.iterdir()))


def once(command: list[str], says: str, folder: pathlib.Path | None = None, codes: tuple[int, ...] = (0,)) -> Cost:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        # A child inherits the peak memory of this process, so GNU time stands between them.
        timed = ["/usr/bin/time", "-f", "%M", *command]
        child = subprocess.Popen(timed, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if os.waitstatus_to_exitcode(status) not in codes or says not in text:
        sys.exit(f"{command[:3]} did not say {says!r}:\n{text[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, int(text.split()[-1]) * 1024 / 1e6)


def measure(label: str, documents: int, runs: int, command: list[str], says: str) -> Cost:
    costs = [dataclasses.astuple(once(command, says)) for _ in range(runs)]
    cost = Cost(*map(statistics.median, zip(*costs)))
    each = cost.cpu / documents * 1e6
    print(f"| {label} | {cost.wall:.3f} | {cost.cpu:.3f} | {each:,.0f} | {cost.megabytes:.0f} |", flush=True)
    return cost


def main(binary: str, crd: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = pathlib.Path(name)
        facts = roomy_facts(work)

        def check(label: str, documents: int, runs: int, path: str, says: str) -> Cost:
            return measure(label, documents, runs, [binary, "check", path, *facts], says)

        schema = work / "schema.json"
        versions = yaml.safe_load(pathlib.Path(crd).read_text())["spec"]["versions"]
        schema.write_text(json.dumps(versions[0]["schema"]["openAPIV3Schema"]))
        peer = ["check-jsonschema", "--schemafile", str(schema)]
        files = write_files(work / "files", machine_sets(10_000))
        small = write_stream(work / "small.yaml", machine_sets(10_000))
        large = write_stream(work / "large.yaml", machine_sets(100_000))
        # Documents of another API group are parsed and then skipped, which gives the floor.
        skipped = (text.replace("machine.openshift.io/v1", "machine.example.com/v1") for text in machine_sets(10_000))
        floor = write_stream(work / "floor.yaml", iter([*skipped, *machine_sets(1)]))

        print("| Work | Wall s | CPU s | CPU µs a document | Peak MB |\n|---|---|---|---|---|")
        theirs = measure("check-jsonschema, 1,000 files", PEER_FILES, 3, peer + files[:PEER_FILES], "ok")
        theirs_one = measure("check-jsonschema, one file", 1, 9, peer + files[:1], "ok")
        check("Parsing alone, 10,000 in one stream", 10_000, 9, floor, "10000 other documents skipped")
        stream = check("10,000 MachineSets, one stream", 10_000, 9, small, "10000 objects")
        spread = check("10,000 MachineSets, 10,000 files", 10_000, 9, str(work / "files"), "10000 objects")
        fleet = check("100,000 MachineSets, one stream", 100_000, 5, large, "100000 objects")
        one = check("One install-config", 1, 21, str(EXAMPLES / "aws/install-config.yaml"), "0 errors")

    each = theirs.cpu / PEER_FILES * 10_000
    print(f"\nCPU a document: {each / stream.cpu:.0f} times less than the peer as a stream, {each / spread.cpu:.0f} as files.")
    print(f"100,000 take {fleet.wall / stream.wall:.1f} times the time of 10,000.")
    print(f"One install-config takes 1/{theirs_one.wall / one.wall:.0f} of the peer's time for one file.")


if __name__ == "__main__":
    main(*sys.argv[1:])
