#!/usr/bin/env python3
"""Run inputs at one size and at ten times that, and print how CPU and memory grow. Linear work gives at most about 10.

usage: growth.py BINARY [REGEX]

Needs PyYAML, GNU time, and a release build. Prints a Markdown table.
"""

import json
import pathlib
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

from fleet import EXAMPLES, Cost, once, roomy_facts

import yaml

Json = dict[str, Any]
Case = Callable[[int, pathlib.Path], list[str]]
CASES: list[tuple[Case, int]] = []
OFFLINE = ["check", ".", "--offline", "--format=json"]
RUNS = 3


def case(size: int) -> Callable[[Case], Case]:
    def register(write: Case) -> Case:
        CASES.append((write, size))
        return write

    return register


def example(cloud: str) -> list[str]:
    """The ControlPlaneMachineSet, three masters and a MachineSet."""
    return (EXAMPLES / cloud / "cluster.yaml").read_text().replace("replicas: 3", "replicas: 0").split("---\n")[1:]


*CONTROL_PLANE, SET = example("aws")
CONTROL_PLANE[0] = CONTROL_PLANE[0].replace("replicas: 0", "replicas: 3")
AUTOSCALERS = (EXAMPLES / "autoscalers/autoscalers.yaml").read_text()
NAME = "demo-x7k2p-worker-eu-west-1a"


def sets(count: int, model: str = SET) -> Iterable[str]:
    name = yaml.safe_load(model)["metadata"]["name"]
    return (model.replace(name, f"set-{index}").replace("INDEX", str(index)) for index in range(count))


def in_spec(lines: str) -> str:
    return SET.replace("          deviceIndex: 0\n", "".join(f"          {line}\n" for line in lines.splitlines()))


def write(folder: pathlib.Path, documents: Iterable[str], name: str = "all.yaml") -> None:
    (folder / name).parent.mkdir(exist_ok=True, parents=True)
    (folder / name).write_text("".join(f"---\n{document}\n" for document in documents))


def health_check(name: str, spec: Json) -> str:
    conditions = [{"type": "Ready", "status": "False", "timeout": "300s"}]
    whole = {"selector": {"matchLabels": {"a": "b"}}, "unhealthyConditions": conditions, **spec}
    head = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineHealthCheck", "metadata": {"name": name}}
    return json.dumps({**head, "spec": whole})


def with_facts(folder: pathlib.Path, cloud: str, edit: Callable[[Json], None]) -> list[str]:
    roomy_facts(folder.parent)
    path = folder.parent / f"{cloud}.json"
    facts = json.loads(path.read_text())
    edit(facts["accounts"][0]["facts"])
    path.write_text(json.dumps(facts))
    return ["check", ".", f"--facts={path}", "--format=json"]


def by_tag(count: int, folder: pathlib.Path, pattern: str) -> list[str]:
    def add(facts: Json) -> None:
        model = facts["subnets"]["found"][0]
        facts["subnets"]["found"] += [{**model, "id": f"subnet-{n}", "tags": {"Name": f"pool-{n}-a"}} for n in range(count)]

    subnet = f"filters: [{{name: 'tag:Name', values: ['{pattern}']}}]"
    write(folder, sets(count, SET.replace("id: subnet-0aaaaaaaaaaaaaaa1", subnet)))
    return with_facts(folder, "aws", add)


@case(2000)
def sets_in_a_stream(count: int, folder: pathlib.Path) -> list[str]:
    write(folder, sets(count))
    return with_facts(folder, "aws", lambda _: None)


@case(500)
def sets_in_a_list(count: int, folder: pathlib.Path) -> list[str]:
    model = json.dumps(yaml.safe_load(SET))
    write(folder, ['{"apiVersion": "v1", "kind": "List", "items": [' + ",\n".join(sets(count, model)) + "]}"])
    return OFFLINE


@case(1000)
def subnets_by_name(count: int, folder: pathlib.Path) -> list[str]:
    return by_tag(count, folder, "pool-INDEX-a")


@case(1000)
def subnets_by_wildcard(count: int, folder: pathlib.Path) -> list[str]:
    return by_tag(count, folder, "pool-INDEX-*")


@case(1000)
def subnets_by_leading_wildcard(count: int, folder: pathlib.Path) -> list[str]:
    return by_tag(count, folder, "*-INDEX-?")


@case(1000)
def openstack_subnets(count: int, folder: pathlib.Path) -> list[str]:
    own = "44444444-4444-4444-8444-444444444444"

    def add(facts: Json) -> None:
        model = facts["subnets"]["found"][0]
        facts["subnets"]["found"] += [{**model, "id": f"id-{n}", "name": f"subnet-{n}"} for n in range(count)]

    write(folder, sets(count, example("openstack")[-1].replace(own, "id-INDEX")))
    return with_facts(folder, "openstack", add)


@case(300)
def clusters_in_a_stream(count: int, folder: pathlib.Path) -> list[str]:
    write(folder, (text.replace("demo-x7k2p", f"c{n}-x7k2p") for n in range(count) for text in CONTROL_PLANE))
    return OFFLINE


@case(100)
def copies_of_a_cluster(count: int, folder: pathlib.Path) -> list[str]:
    for index in range(count):
        write(folder, [*CONTROL_PLANE, SET, AUTOSCALERS], f"c{index}/all.yaml")
    return OFFLINE


@case(300)
def clusters_with_autoscalers(count: int, folder: pathlib.Path) -> list[str]:
    for index in range(count):
        write(folder, (text.replace("demo-x7k2p", f"c{index}-x7k2p") for text in (SET, AUTOSCALERS)), f"c{index}/all.yaml")
    return with_facts(folder, "aws", lambda _: None)


def patch(index: int) -> str:
    head = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "metadata": {"name": f"set-{index}"}}
    return json.dumps({**head, "spec": {"replicas": 2}})


@case(300)
def patches_of_an_overlay(count: int, folder: pathlib.Path) -> list[str]:
    names = [f"{index}.yaml" for index in range(count)]
    for index, text in enumerate(sets(count)):
        write(folder, [text], f"base/{index}.yaml")
        write(folder, [patch(index)], f"overlay/{index}.yaml")
    write(folder, [json.dumps({"resources": names})], "base/kustomization.yaml")
    overlay = {"resources": ["../base"], "patches": [{"path": name} for name in names]}
    write(folder, [json.dumps(overlay)], "overlay/kustomization.yaml")
    return OFFLINE


@case(300)
def overlays_of_a_base(count: int, folder: pathlib.Path) -> list[str]:
    write(folder, sets(count), "base/all.yaml")
    write(folder, ["resources: [all.yaml]"], "base/kustomization.yaml")
    for index in range(count):
        write(folder, [patch(index)], f"c{index}/patch.yaml")
        write(folder, ["resources: [../base]\npatches: [{path: patch.yaml}]"], f"c{index}/kustomization.yaml")
    return OFFLINE


@case(200)
def clusters_in_the_settings(count: int, folder: pathlib.Path) -> list[str]:
    for index in range(count):
        write(folder, sets(3, in_spec("later: 1").replace("demo-x7k2p", "${ID}")), f"c{index}/sets.yaml")
    clusters = [{"name": f"c{index}", "paths": [f"c{index}"]} for index in range(count)]
    (folder / "shiftvet.yaml").write_text(json.dumps({"clusters": clusters}))
    return ["check", "--offline"]


@case(500)
def carriers(count: int, folder: pathlib.Path) -> list[str]:
    head = '{"apiVersion": "hive.openshift.io/v1", "kind": "SyncSet", "metadata": {"name": "a"}, "spec": {"resources": ['
    write(folder, (head + text + "]}}" for text in sets(count, json.dumps(yaml.safe_load(SET)))))
    return OFFLINE


@case(200)
def hive_clusters(count: int, folder: pathlib.Path) -> list[str]:
    model = "".join(path.read_text() + "\n---\n" for path in sorted((EXAMPLES / "hive").iterdir()))
    for index in range(count):
        write(folder, [model.replace("demo", f"demo{index}")], f"c{index}/all.yaml")
    return OFFLINE


@case(1000)
def autoscalers(count: int, folder: pathlib.Path) -> list[str]:
    target = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "name": NAME}
    spec = {"minReplicas": 0, "maxReplicas": 1, "scaleTargetRef": target}
    head = {"apiVersion": "autoscaling.openshift.io/v1beta1", "kind": "MachineAutoscaler", "metadata": {"name": NAME}}
    write(folder, [*sets(count), *sets(count, json.dumps({**head, "spec": spec}))])
    return with_facts(folder, "aws", lambda _: None)


@case(1000)
def health_checks_by_expression(count: int, folder: pathlib.Path) -> list[str]:
    def selector(index: int) -> Json:
        key = "machine.openshift.io/cluster-api-machineset"
        return {"selector": {"matchExpressions": [{"key": key, "operator": "In", "values": [f"set-{index}"]}]}}

    write(folder, [*sets(count), *(health_check(f"h{index}", selector(index)) for index in range(count))])
    return OFFLINE


@case(800)
def suppressions_by_file(count: int, folder: pathlib.Path) -> list[str]:
    for index, text in enumerate(sets(count, in_spec("later: 1"))):
        write(folder, [text], f"{index}.yaml")
    entries = [{"rule": "key-unknown", "file": f"{index}.yaml", "reason": "a"} for index in range(count)]
    (folder / "shiftvet.yaml").write_text(json.dumps({"ignore": entries}))
    return OFFLINE


@case(1000)
def suppressions_by_comment(count: int, folder: pathlib.Path) -> list[str]:
    write(folder, sets(count, in_spec("later: 1 # ignore[key-unknown] a")))
    return OFFLINE


@case(100)
def corrections_in_a_list(count: int, folder: pathlib.Path) -> list[str]:
    model = json.dumps(yaml.safe_load(SET)).replace('"replicas": 0', '"replicas": "0"')
    items = [json.dumps(yaml.safe_load(CONTROL_PLANE[0])), *sets(count, model)]
    write(folder, ["apiVersion: v1\nkind: List\nitems:\n" + "".join(f"- {item}\n" for item in items)])
    return ["check", ".", "--offline", "--diff"]


@case(500)
def corrections_in_a_stream(count: int, folder: pathlib.Path) -> list[str]:
    write(folder, sets(count, SET.replace("replicas: 0", 'replicas: "0"')))
    return ["check", ".", "--offline", "--diff"]


@case(500)
def install_configs_after_others(count: int, folder: pathlib.Path) -> list[str]:
    config = (EXAMPLES / "aws/install-config.yaml").read_text()
    write(folder, ["apiVersion: v1\nkind: ConfigMap\ndata: {a: b}"] * count + [config] * count)
    return OFFLINE


@case(800)
def zones_of_a_pool(count: int, folder: pathlib.Path) -> list[str]:
    config = yaml.safe_load((EXAMPLES / "aws/install-config.yaml").read_text())
    config["compute"] = [{"name": "worker", "platform": {"aws": {"zones": [f"eu-west-1-{n}" for n in range(count)]}}}]
    write(folder, [json.dumps(config)], "install-config.yaml")
    return with_facts(folder, "aws", lambda _: None)


@case(100_000)
def colons_on_a_line(count: int, folder: pathlib.Path) -> list[str]:
    write(folder, [in_spec("marketType: " + "a:" * count + "a")])
    return OFFLINE


@case(100)
def comments_without_a_space(count: int, folder: pathlib.Path) -> list[str]:
    annotations = "  annotations:\n" + "".join(f'    k{index}: "text"# why\n' for index in range(count))
    write(folder, sets(100, SET.replace("metadata:\n", f"metadata:\n{annotations}", 1)))
    return OFFLINE


@case(8000)
def mistyped_timeouts(count: int, folder: pathlib.Path) -> list[str]:
    write(folder, [health_check("h", {"unhealthyConditions": [{"type": "Ready", "status": "False", "timeout": 300}] * count})])
    return OFFLINE


@case(4000)
def mistyped_groups(count: int, folder: pathlib.Path) -> list[str]:
    groups = "securityGroups: [" + "1, " * count + "]\n          earlier:"
    write(folder, [SET.replace("securityGroups:", groups)])
    return OFFLINE


@case(2000)
def comments_above_one_entry(count: int, folder: pathlib.Path) -> list[str]:
    head = "apiVersion: machine.openshift.io/v1beta1\nkind: MachineHealthCheck\nmetadata: {name: h}\n"
    conditions = "  - {type: Ready, status: 'False', timeout: 300s}\n" * count
    comments = "# ignore[key-unknown] a\n" * count
    write(folder, [f"{head}{comments}spec:\n  selector: {{matchLabels: {{a: b}}}}\n  unhealthyConditions:\n{conditions}"])
    return OFFLINE


@case(4000)
def labels_and_their_selector(count: int, folder: pathlib.Path) -> list[str]:
    labels = {f"k{index}": "v" for index in range(count)}
    one = yaml.safe_load(SET)
    one["spec"]["template"]["metadata"]["labels"].update(labels)
    write(folder, [json.dumps(one), health_check("h", {"selector": {"matchLabels": labels}})])
    return OFFLINE


@case(500)
def stuck_machines(count: int, folder: pathlib.Path) -> list[str]:
    status = "status: {phase: Failed, errorMessage: VcpuLimitExceeded}"
    machine = CONTROL_PLANE[1].replace("deviceIndex: 0", "keyName: keyINDEX")
    write(folder, (text + status for text in sets(count, machine)))
    return ["audit", *with_facts(folder, "aws", lambda _: None)[1:]]


def many_findings(form: str) -> Case:
    def write_case(count: int, folder: pathlib.Path) -> list[str]:
        write(folder, sets(count // 10, in_spec("".join(f"later{index}: 1\n" for index in range(10)))))
        return ["check", ".", "--offline", f"--format={form}"]

    write_case.__name__ = f"findings_as_{form}"
    return write_case


CASES += [(many_findings(form), 10_000) for form in ("text", "json", "sarif", "github", "markdown")]


def cost_of(binary: str, write_case: Case, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name) / "input"
        folder.mkdir()
        command = [binary, *write_case(size, folder)]
        return min((once(command, "", folder, codes=(0, 1, 3)) for _ in range(RUNS)), key=lambda cost: cost.cpu)


def main(binary: str, only: str = "") -> None:
    print("| Input | Larger size | CPU s | Ratio | Peak MB | Ratio |\n|---|---|---|---|---|---|")
    for write_case, size in CASES:
        if re.search(only, write_case.__name__):
            small, large = (cost_of(str(pathlib.Path(binary).resolve()), write_case, n) for n in (size, size * 10))
            cpu = f"{large.cpu:.2f} | {large.cpu / small.cpu:.0f}"
            memory = f"{large.megabytes:.0f} | {large.megabytes / small.megabytes:.0f}"
            print(f"| {write_case.__name__.replace('_', ' ')} | {size * 10:,} | {cpu} | {memory} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
