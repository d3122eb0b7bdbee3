#!/usr/bin/env python3
"""Times `shiftvet check` against the lab's clouds, with 200 ms added to every reply, and counts its requests.

Usage: benches/live.py BINARY    (the aws, azure, gcp and openstack labs must be up)

A loopback proxy records the lab's replies in a first run and replays them afterwards, so the lab's own speed does not count.
"""

import argparse
import http.client
import os
import re
import ssl
import statistics
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

SHARED = Path(os.environ.get("SHIFTVET_SHARED", Path(__file__).resolve().parents[2] / "shared"))
CONFIGS = {
    "aws": ("aws-existing-subnets", "aws-type-not-in-zone"),
    "azure": ("azure-existing-network", "azure-zone-4"),
    "gcp": ("gcp-shared-vpc", "gcp-type-not-in-zone"),
    "openstack": ("openstack-existing-network", "openstack-bad-zone"),
}
# These labs speak TLS, so their requests come to the proxy directly: the variables with the address, and that with the CA.
OVER_TLS = {
    "azure": (["SHIFTVET_AZURE_ENDPOINT", "AZURE_AUTHORITY_HOST"], "SSL_CERT_FILE"),
    "gcp": (["SHIFTVET_GCP_ENDPOINT"], "LAB_GCP_CA"),
}
RUNS = 5
SIGN_IN = re.compile(r"/tokens?$")
LATER_PAGE = re.compile(r"(nexttoken|marker|pagetoken|skiptoken)=", re.IGNORECASE)

Question = tuple[str, str]
Reply = tuple[int, list[tuple[str, str]], bytes]


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, cloud: str, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.lab, self.delay = lab_variables(cloud), delay
        self.address_variables, self.ca_variable = OVER_TLS.get(cloud, (["HTTP_PROXY"], ""))
        self.origin = self.lab[self.address_variables[0]] if cloud in OVER_TLS else ""
        self.replies: dict[Question, Reply] = {}
        self.asked: list[Question] = []

    def variables(self) -> dict[str, str]:
        return self.lab | dict.fromkeys(self.address_variables, self.url)

    def fetch(self, method: str, target: str, headers: dict[str, str], body: bytes) -> Reply:
        url = urlsplit(self.origin + target)
        connection = http.client.HTTPConnection(url.netloc)
        if url.scheme == "https":
            trust = ssl.create_default_context(cafile=self.lab[self.ca_variable])
            connection = http.client.HTTPSConnection(url.netloc, context=trust)
        connection.request(method, f"{url.path}?{url.query}".rstrip("?"), body, headers)
        reply = connection.getresponse()
        content = reply.read()
        if self.origin:
            content = content.replace(self.origin.encode(), self.url.encode())
        kept = [pair for pair in reply.getheaders() if pair[0].lower() in ("content-type", "x-subject-token")]
        return reply.status, kept, content


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        question = (self.path, body.decode())
        self.server.asked.append(question)
        if question not in self.server.replies:
            headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
            self.server.replies[question] = self.server.fetch(self.command, self.path, headers, body)
        status, kept, content = self.server.replies[question]
        time.sleep(self.server.delay)
        self.send_response(status)
        for name, value in [*kept, ("content-length", str(len(content)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, format: str, *args: object) -> None:
        pass


def lab_variables(cloud: str) -> dict[str, str]:
    script = 'settings=$("$0" env "$1") && eval "$settings" && env -0'
    kept = {name: os.environ[name] for name in ("LAB_DIR", "LAB_PORT_BASE", "TMPDIR") if name in os.environ}
    command = ["bash", "-c", script, str(SHARED / "lab/lab"), cloud]
    printed = subprocess.check_output(command, env=kept | {"PATH": "/usr/bin:/bin"}, text=True)
    return dict(pair.split("=", 1) for pair in printed.split("\0") if pair)


def inputs(cloud: str, folder: Path) -> dict[str, Path]:
    good, broken = CONFIGS[cloud]
    documents = (SHARED / f"cases/cluster/{cloud}.yaml").read_text().split("---\n")
    machine_set = next(text for text in documents if "\nkind: MachineSet\n" in text)
    # No quota would hold a thousand.
    machine_set = re.sub(r"^  replicas: \d+$", "  replicas: 0", machine_set, flags=re.MULTILINE)
    name = re.findall(r"^  name: (.+)$", machine_set, re.MULTILINE)[0]
    cases = SHARED / ("cases/gcp" if cloud == "gcp" else "cases")
    found = {
        "install-config": cases / f"golden/{good}/install-config.yaml",
        "broken install-config": cases / f"faults/{broken}.yaml",
    }
    for label, count in [("1 MachineSet", 1), ("1,000 MachineSets", 1000)]:
        found[label] = folder / f"{count}.yaml"
        found[label].write_text("".join(f"---\n{machine_set.replace(name, f'set-{n}')}" for n in range(count)))
    return found


def run(binary: Path, path: Path, proxy: Proxy) -> float:
    proxy.asked.clear()
    start = time.perf_counter()
    command = [str(binary), "check", str(path), "--openshift-version", "4.20"]
    done = subprocess.run(command, env=proxy.variables(), capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{path}: exit {done.returncode}\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def measure(binary: Path, path: Path, proxy: Proxy, delay: float) -> list[object]:
    # Two AWS regions are asked in the same words.
    proxy.replies.clear()
    proxy.delay = 0
    run(binary, path, proxy)
    undelayed = statistics.median(run(binary, path, proxy) for _ in range(RUNS))
    proxy.delay = delay
    delayed = statistics.median(run(binary, path, proxy) for _ in range(RUNS))
    asked = proxy.asked
    sign_ins = sum(bool(SIGN_IN.search(target)) for target, _ in asked)
    later_pages = sum(bool(LATER_PAGE.search(target + body)) for target, body in asked)
    return [sign_ins, len(asked) - sign_ins, later_pages, len(asked) - len(set(asked)), f"{undelayed:.2f} s", f"{delayed:.2f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--delay", type=float, default=0.2, help="seconds added to every reply")
    arguments = parser.parse_args()
    print("| Cloud | Input | Sign-ins | Requests | Of them, later pages | Repeated | Without the delay | With it |")
    print("|---" * 8 + "|")
    for cloud in CONFIGS:
        with Proxy(cloud, arguments.delay) as proxy, tempfile.TemporaryDirectory() as folder:
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            for label, path in inputs(cloud, Path(folder)).items():
                cells = [cloud, label, *measure(arguments.binary.resolve(), path, proxy, arguments.delay)]
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)
            proxy.shutdown()


if __name__ == "__main__":
    main()
