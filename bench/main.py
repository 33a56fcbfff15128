"""Measures this provider beside the official ones, and prints Markdown tables. Linux only."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from migration import FILES, Repository
from project import PLAN, TOOLS, Project, isolate, spent_by_children
from quotas import quotas
from table import heading, row
from workloads import (
    CLUSTERS,
    DATAPROCS,
    FLEETS,
    FLOOR,
    OFFICIAL,
    OURS,
    Repetition,
    Workload,
)

from sandbox import Sandbox

MANY = 200
COUNTS = (1, MANY)
ROUNDS = 5
# For the tables that only explain the first.
FEWER_ROUNDS = 2
# The official providers' plans are long, and so steadier.
OUR_RUNS_IN_A_ROUND = 3
OPERATION = 0.3


def created(section: str, workload: Workload, sandbox: Sandbox, count: int) -> Project:
    name = f"{section}-{workload.resource_type.replace('_', '-')}-{count}"
    project = Project(name, workload, sandbox)
    project.create(workload.keys(sandbox, name, count))
    return project


@dataclass
class Plans:
    project: Project
    seconds: list[float] = field(default_factory=list)
    requests: int = 0

    def time(self, sandbox: Sandbox, runs: int) -> float:
        """Adds a round, and returns its median."""
        sandbox.take_requests()
        seconds = [self.project.run(*PLAN) for _ in range(runs)]
        self.seconds += seconds
        self.requests += len(sandbox.take_requests())
        return statistics.median(seconds)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def cells(self, digits: int) -> list[object]:
        return [f"{self.median:.{digits}f} s", self.requests // len(self.seconds)]


Projects = dict[tuple[Workload, int], Project]


def plan_table(title: str, projects: Projects, sandbox: Sandbox, rounds: int) -> None:
    columns = ("Ours", "Requests", "Official", "Requests", "Times as fast")
    heading(title, "Resource", "Count", *columns, "By round")
    for (workload, count), project in projects.items():
        if workload in OFFICIAL.values():
            continue
        ours, theirs = Plans(project), None
        if workload in OFFICIAL:
            theirs = Plans(projects[OFFICIAL[workload], count])
        ratios = []
        # In turn, so that a slow minute of the machine slows both.
        for _ in range(rounds):
            seconds = ours.time(sandbox, OUR_RUNS_IN_A_ROUND)
            if theirs:
                ratios.append(theirs.time(sandbox, 1) / seconds)
        beside: list[object] = [""] * 4
        if theirs:
            spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
            beside = [*theirs.cells(2), f"{theirs.median / ours.median:.1f}", spread]
        row(f"`{workload.resource_type}`", count, *ours.cells(3), *beside)


def for_each_table(projects: Projects, sandbox: Sandbox) -> None:
    compared = [FLOOR, *OFFICIAL, *OFFICIAL.values()]
    many = {(one, MANY): projects[one, MANY] for one in compared}
    for project in many.values():
        project.repeat_by(Repetition.FOR_EACH)
    plan_table("No-op plan with for_each over a set", many, sandbox, FEWER_ROUNDS)
    for project in many.values():
        project.repeat_by(Repetition.COUNT)


def memory_table(projects: Projects) -> None:
    heading("Provider's peak memory", "Resource", "Count", "Ours", "Official")
    for workload in OURS:
        for count in COUNTS:
            both = [workload, *([OFFICIAL[workload]] if workload in OFFICIAL else [])]
            peaks = [projects[one, count].plan_usage().peak_megabytes for one in both]
            cells = [f"{peak:.0f} MB" for peak in peaks]
            row(f"`{workload.resource_type}`", count, *[*cells, ""][:2])


def plans(binary: Path) -> None:
    flags = ["--transition=0s", f"--state-file={Path.home() / 'sandbox.json'}"]
    with Sandbox(binary, "--port=0", *flags) as sandbox:
        projects = {
            (workload, count): created("plan", workload, sandbox, count)
            for workload in [FLOOR, *OURS, *OFFICIAL.values()]
            for count in COUNTS
        }
        plan_table("No-op plan", projects, sandbox, ROUNDS)
        for_each_table(projects, sandbox)
        memory_table(projects)
        port = sandbox.port
    with Sandbox(binary, f"--port={port}", "--latency=100ms", *flags) as sandbox:
        plan_table("No-op plan with 100 ms of latency", projects, sandbox, FEWER_ROUNDS)


def waits(binary: Path) -> None:
    heading(
        f"From the create request to the last read, when the work takes {OPERATION} s",
        "Resource",
        "Time",
        "Requests",
    )
    with Sandbox(binary, "--port=0", f"--transition={OPERATION}s") as sandbox:
        # The official fleet resource does not wait for a create at all.
        for workload in [CLUSTERS, FLEETS, DATAPROCS, OFFICIAL[DATAPROCS]]:
            name = f"wait-{workload.resource_type.replace('_', '-')}"
            project, keys = (
                Project(name, workload, sandbox),
                workload.keys(sandbox, name, 1),
            )
            # Lets a new EMR cluster finish starting.
            time.sleep(4 * OPERATION)
            sandbox.take_requests()
            project.create(keys)
            requests = sandbox.take_requests()
            start = next(request.time for request in requests if request.is_write)
            seconds = requests[-1].time - start
            row(f"`{workload.resource_type}`", f"{seconds:.2f} s", len(requests))


def growth(binary: Path) -> None:
    columns = ("CLI's CPU", "Provider's CPU", "Provider's peak memory", "Requests")
    heading("Profile and growth of a no-op plan", "Resource", "Count", *columns)
    flags = ("--port=0", "--transition=0s")
    for workload in OURS:
        # A sandbox each, or the smaller project would list the larger one's objects.
        with Sandbox(binary, *flags) as small, Sandbox(binary, *flags) as large:
            both = {
                count: (created("growth", workload, sandbox, count), sandbox)
                for count, sandbox in ((MANY, small), (10 * MANY, large))
            }
            profiles = {count: profile(*one) for count, one in both.items()}
        for count, (cli, provider, megabytes, requests) in profiles.items():
            cells = (f"{cli:.2f} s", f"{provider:.2f} s", f"{megabytes:.0f} MB")
            row(f"`{workload.resource_type}`", count, *cells, requests)


class Profile(NamedTuple):
    cli_seconds: float
    provider_seconds: float
    peak_megabytes: float
    requests: int


def profile(project: Project, sandbox: Sandbox) -> Profile:
    sandbox.take_requests()
    before = spent_by_children()
    usage = project.plan_usage()
    cli_seconds = spent_by_children() - before - usage.cpu_seconds
    requests = len(sandbox.take_requests())
    return Profile(cli_seconds, usage.cpu_seconds, usage.peak_megabytes, requests)


def sizes(binary: Path) -> None:
    heading("Binary", "Provider", "Size")
    row("sparkfleet", f"{binary.stat().st_size / 1e6:.1f} MB")
    for name in ("aws", "google"):
        for official in (TOOLS / "providers" / name).glob("*/*/*"):
            version = official.parent.parent.name
            row(f"{name} {version}", f"{official.stat().st_size / 1e6:.0f} MB")


def migrate(binary: Path) -> None:
    heading(f"`migrate` on {FILES:,} files", "Command", "Files changed", "Time")
    repositories = [Repository(Path.home() / f"migrate-{n}") for n in range(ROUNDS)]
    for label, flags in [
        ("`migrate`", []),
        ("`migrate --write`", ["--write"]),
        ("`migrate --write` again", ["--write"]),
    ]:
        runs = [repository.migrate(binary, *flags) for repository in repositories]
        seconds = statistics.median(run.seconds for run in runs)
        row(label, runs[0].changed_files, f"{seconds:.2f} s")


SECTIONS: dict[str, Callable[[Path], None]] = {
    "sizes": sizes,
    "plans": plans,
    "quotas": quotas,
    "waits": waits,
    "growth": growth,
    "migrate": migrate,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of the provider")
    parser.add_argument("--only", choices=SECTIONS, action="append")
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    with tempfile.TemporaryDirectory() as root:
        isolate(Path(root), binary)
        for name in arguments.only or SECTIONS:
            SECTIONS[name](binary)


if __name__ == "__main__":
    main()
