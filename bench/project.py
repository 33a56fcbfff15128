"""A Terraform working folder, and the measurements taken in it."""

import json
import os
import resource
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from workloads import Repetition, Workload, source

from sandbox import Sandbox

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
TERRAFORM = TOOLS / "bin" / "terraform"
PLAN = ["plan", "-detailed-exitcode"]
SAMPLE_EVERY = 0.005


class Refuser(BaseHTTPRequestHandler):
    """Has no methods, so it answers every request with an error."""

    def log_message(self, format: str, *args: object) -> None:
        pass


def dead_end() -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Refuser)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


def isolate(root: Path, binary: Path) -> None:
    """Installs the providers under `root`, and keeps every later command inside it and on loopback."""
    nowhere = dead_end()
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(root),
        "TF_CLI_CONFIG_FILE": str(root / "terraformrc"),
        "TF_CLI_ARGS": "-no-color",
        "TF_INPUT": "0",
        "CHECKPOINT_DISABLE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        # The google provider asks a public host who is logged in. This refuses it at once.
        "HTTPS_PROXY": f"http://{nowhere}",
        "GCE_METADATA_HOST": nowhere,
    }
    os.environ.clear()
    os.environ.update(environment)

    subprocess.run([binary, "install"], check=True, stdout=subprocess.DEVNULL)
    mirror = root / ".terraform.d" / "plugins"
    for name in ("aws", "google"):
        place = mirror / source(name)
        for version in (TOOLS / "providers" / name).iterdir():
            for platform in version.iterdir():
                (place / version.name).mkdir(parents=True, exist_ok=True)
                (place / version.name / platform.name).symlink_to(platform)
    (root / "terraformrc").write_text(
        f'provider_installation {{\n  filesystem_mirror {{ path = "{mirror}" }}\n}}\n'
    )


@dataclass(frozen=True)
class Usage:
    """Of the provider's own processes, during one command."""

    peak_megabytes: float
    cpu_seconds: float


class Project:
    def __init__(self, name: str, workload: Workload, sandbox: Sandbox) -> None:
        self.folder = Path.home() / name
        self.folder.mkdir()
        self._configs = {way: workload.config(sandbox, way) for way in Repetition}
        self._state = self.folder / "terraform.tfstate"
        self._keys: list[str] = []
        self._configure(Repetition.COUNT, [])
        self.run("init")

    def run(self, *arguments: str) -> float:
        """Seconds that the command took. It must succeed, which a plan does only if it is empty."""
        started = time.perf_counter()
        self._finish(self._start(*arguments))
        return time.perf_counter() - started

    def create(self, keys: list[str], batch: int = 200) -> None:
        """The CLI rewrites all of state for each object, so batches are applied apart and merged."""
        instances = []
        for start in range(0, len(keys), batch):
            self._state.unlink(missing_ok=True)
            self._configure(Repetition.COUNT, keys[start : start + batch])
            self.run("apply", "-auto-approve", f"-parallelism={batch}")
            state = json.loads(self._state.read_text())
            instances += state["resources"][0]["instances"]
        state["resources"][0]["instances"] = instances
        self._state.write_text(json.dumps(state))
        self._keys = keys
        self.repeat_by(Repetition.COUNT)

    def save_plan(self, keys: list[str], file: str) -> None:
        self._configure(Repetition.COUNT, keys)
        self.run("plan", f"-out={file}")

    def repeat_by(self, repetition: Repetition) -> None:
        """Gives the same objects the addresses that this repetition makes."""
        state = json.loads(self._state.read_text())
        for index, instance in enumerate(state["resources"][0]["instances"]):
            is_counted = repetition == Repetition.COUNT
            instance["index_key"] = index if is_counted else self._keys[index]
        self._state.write_text(json.dumps(state))
        self._configure(repetition, self._keys)

    def plan_usage(self) -> Usage:
        """Samples /proc during a plan, so that plan is not also timed."""
        process = self._start(*PLAN)
        latest: dict[str, Usage] = {}
        while process.poll() is None:
            latest.update(children(process.pid))
            time.sleep(SAMPLE_EVERY)
        self._finish(process)
        return Usage(
            max(usage.peak_megabytes for usage in latest.values()),
            sum(usage.cpu_seconds for usage in latest.values()),
        )

    def _configure(self, repetition: Repetition, keys: list[str]) -> None:
        (self.folder / "main.tf").write_text(self._configs[repetition])
        (self.folder / "terraform.tfvars.json").write_text(json.dumps({"keys": keys}))

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.folder / "output").open("w") as output:
            return subprocess.Popen(
                [TERRAFORM, *arguments], cwd=self.folder, stdout=output, stderr=output
            )

    def _finish(self, process: subprocess.Popen[bytes]) -> None:
        if process.wait() != 0:
            output = (self.folder / "output").read_text()
            raise SystemExit(f"in {self.folder.name}:\n{output[-4000:]}")


def spent_by_children() -> float:
    """CPU seconds of every command that has ended, and of its providers."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def children(parent: int) -> dict[str, Usage]:
    found = {}
    try:
        for listing in Path(f"/proc/{parent}/task").glob("*/children"):
            for child in listing.read_text().split():
                found.update(provider_usage(child))
    except OSError:
        pass  # A process ended between two reads.
    return found


def provider_usage(pid: str) -> dict[str, Usage]:
    status = Path(f"/proc/{pid}/status").read_text().splitlines()
    fields = dict(line.split(":", 1) for line in status)
    # Until it has started its own program, a child shows the CLI's memory.
    if "terraform-prov" not in fields["Name"] or "VmHWM" not in fields:
        return {}
    # In nanoseconds. The 10 ms ticks of `stat` would round a short process down to nothing.
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    seconds = sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
    return {pid: Usage(int(fields["VmHWM"].split()[0]) * 1024 / 1e6, seconds)}
