#!/usr/bin/env python3
"""Latency and memory of `shiftvet webhook` with warm facts. Needs Linux and `openssl`.

    benches/webhook.py target/release/shiftvet

Each client keeps one TLS connection, and sends its next review as soon as it has the last reply. The review creates a
ControlPlaneMachineSet in three zones. Exits 1 if the 99th percentile reaches 5 ms, or the memory 100 MB.

With --wear, the server has 1,024 open files, and reviews are sent on new connections while other clients wear it down.
It then exits 1 if one takes a second, or the memory reaches 512 MiB.
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import re
import resource
import ssl
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

FACTS = Path(__file__).resolve().parent.parent / "examples/openstack/facts.json"
WEAR_SECONDS = 12
CHUNK = 256 << 10


def control_plane() -> dict[str, Any]:
    prefix = "machine.openshift.io/cluster-api-"
    labels = {prefix + "cluster": "demo-x7k2p", prefix + "machine-role": "master", prefix + "machine-type": "master"}
    zones = [
        {"availabilityZone": f"hall-{zone}", "rootVolume": {"availabilityZone": f"store-{zone}", "volumeType": "ssd"}}
        for zone in "abc"
    ]
    value = {
        "apiVersion": "machine.openshift.io/v1alpha1",
        "kind": "OpenstackProviderSpec",
        "cloudName": "openstack",
        "cloudsSecret": {"name": "openstack-cloud-credentials", "namespace": "openshift-machine-api"},
        "flavor": "general.xlarge",
        "networks": [{"subnets": [{"filter": {"name": "machines-v4"}}]}],
        "rootVolume": {"diskSize": 100, "sourceUUID": "rhcos"},
        "securityGroups": [{"name": "demo-x7k2p-master"}],
        "serverGroupName": "demo-x7k2p-master",
        "userDataSecret": {"name": "master-user-data"},
    }
    machine_type = "machines_v1beta1_machine_openshift_io"
    template = {
        "failureDomains": {"platform": "OpenStack", "openstack": zones},
        "metadata": {"labels": labels},
        "spec": {"providerSpec": {"value": value}},
    }
    return {
        "apiVersion": "machine.openshift.io/v1",
        "kind": "ControlPlaneMachineSet",
        "metadata": {"name": "cluster", "namespace": "openshift-machine-api"},
        "spec": {
            "replicas": 3,
            "state": "Active",
            "selector": {"matchLabels": labels},
            "template": {"machineType": machine_type, machine_type: template},
        },
    }


def request_for(subject: dict[str, Any], old: dict[str, Any] | None = None) -> bytes:
    request = {"uid": "bench", "operation": "UPDATE" if old else "CREATE", "object": subject, "oldObject": old}
    body = json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).encode()
    head = "POST /validate?timeout=10s HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(body)}\r\n\r\n".encode() + body


async def client(port: int, tls: ssl.SSLContext, request: bytes, count: int) -> list[float]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port, ssl=tls)
    times = []
    for _ in range(count):
        start = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))
        times.append(time.perf_counter() - start)
        # A review that was waved through unchecked would be quick for the wrong reason.
        if b'"allowed":true' not in body or b"warnings" in body:
            sys.exit(f"the review was not admitted cleanly: {body.decode()}")
    writer.close()
    return times


async def load(port: int, tls: ssl.SSLContext, request: bytes, clients: int, each: int) -> list[float]:
    runs = await asyncio.gather(*(client(port, tls, request, each) for _ in range(clients)))
    return sorted(seconds for run in runs for seconds in run)


def wearing_requests() -> dict[str, list[bytes | None]]:
    """What each client sends before it falls silent. None stands for one that never starts TLS."""

    def with_groups(group: int) -> dict[str, Any]:
        groups = json.dumps([group] * 20_000)
        return dict(json.loads(json.dumps(control_plane()).replace('[{"name": "demo-x7k2p-master"}]', groups)))

    large = request_for({**control_plane(), "status": [{"a": 0}] * 400_000})
    idle: list[bytes | None] = [None, b"", b"POST /validate HTTP/1.1\r\nhost: "]
    return {
        "2,000 idle connections, and 200 bodies that lack their last byte": (idle * 667)[:2000] + [large[:-1]] * 200,
        "2,000 idle connections, and 200 whole bodies": (idle * 667)[:2000] + [large] * 200,
        "200 updates with 20,000 errors each": [request_for(with_groups(2), with_groups(1))] * 200,
    }


async def wear(port: int, tls: ssl.SSLContext, requests: list[bytes | None], ready: Connection) -> None:
    async def send(request: bytes | None) -> None:
        with contextlib.suppress(OSError):
            _, writer = await asyncio.open_connection("127.0.0.1", port, ssl=None if request is None else tls)
            for start in range(0, len(request or b""), CHUNK):
                writer.write((request or b"")[start : start + CHUNK])
                await writer.drain()
            await asyncio.sleep(WEAR_SECONDS)

    ready.send(True)
    await asyncio.wait([asyncio.create_task(send(request)) for request in requests], timeout=WEAR_SECONDS)


def slowest_while_worn(port: int, tls: ssl.SSLContext, good: bytes, requests: list[bytes | None]) -> float:
    """The load comes from another process, so that this one measures the server."""
    own_end, other_end = multiprocessing.Pipe()
    clients = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(wear(port, tls, requests, other_end)))
    clients.start()
    own_end.recv()
    slowest = 0.0
    while clients.is_alive():
        start = time.perf_counter()
        asyncio.run(client(port, tls, good, 1))
        slowest = max(slowest, time.perf_counter() - start)
        time.sleep(0.1)
    return slowest


def peak_megabytes(server: subprocess.Popen[bytes]) -> float:
    return int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def measure_wear(server: subprocess.Popen[bytes], port: int, tls: ssl.SSLContext, good: bytes) -> int:
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    is_met = True
    for name, requests in wearing_requests().items():
        slowest = slowest_while_worn(port, tls, good, requests)
        print(f"{name}: the slowest good review took {slowest:.2f} s, peak memory {peak_megabytes(server):.0f} MB")
        is_met &= slowest < 1 and peak_megabytes(server) < 512 * 2**20 / 1e6
    return int(not is_met)


def wait_for_port(server: subprocess.Popen[bytes], log: Path) -> int:
    while not (found := re.search(r'"address":"127\.0\.0\.1:(\d+)"', log.read_text())):
        if server.poll() is not None:
            sys.exit(log.read_text())
        time.sleep(0.02)
    return int(found[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--each", type=int, default=1000, help="reviews for each client")
    parser.add_argument("--live", type=Path, metavar="OBJECT.json", help="review this against the environment's cloud")
    parser.add_argument("--wear", action="store_true")
    options = parser.parse_args()
    request = request_for(json.loads(options.live.read_text()) if options.live else control_plane())

    with tempfile.TemporaryDirectory() as folder:
        certificate, key, log = (Path(folder, name) for name in ("tls.crt", "tls.key", "log"))
        make = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
        tls = ssl.create_default_context(cafile=certificate)
        source = ["--cache-seconds", "900"] if options.live else ["--facts", FACTS]
        command = [options.binary, "webhook", "--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key]
        with log.open("wb") as sink, subprocess.Popen([*command, *source], stderr=sink) as server:
            try:
                port = wait_for_port(server, log)
                if options.wear:
                    return measure_wear(server, port, tls, request)
                asyncio.run(load(port, tls, request, options.clients, 20))
                start = time.perf_counter()
                times = asyncio.run(load(port, tls, request, options.clients, options.each))
                rate = len(times) / (time.perf_counter() - start)
                megabytes = peak_megabytes(server)
            finally:
                server.terminate()

    median, p99 = (times[int(len(times) * share)] * 1000 for share in (0.5, 0.99))
    print(f"{len(times)} reviews from {options.clients} clients: {rate:.0f} a second")
    print(f"p50 {median:.2f} ms, p99 {p99:.2f} ms, slowest {times[-1] * 1000:.2f} ms, peak memory {megabytes:.0f} MB")
    return int(p99 >= 5 or megabytes >= 100)


if __name__ == "__main__":
    sys.exit(main())
