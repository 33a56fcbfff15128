"""Apply and plan with the services' quotas and 100 ms of latency on."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from project import PLAN, Project
from table import heading, row
from workloads import CLUSTERS, DATAPROCS, EMR_CLUSTERS, FLEETS, OFFICIAL, Workload

from sandbox import Request, Sandbox

MINUTE = 60
DATAPROC_WRITES_A_MINUTE = 200


@dataclass(frozen=True)
class Case:
    workload: Workload
    count: int
    # The least seconds that the quota allows. `None` if it holds nothing back.
    least_apply: float | None
    least_plan: float | None


def emr_seconds(calls: int) -> float:
    """For the scarcest of EMR's reads: a burst of five, then one in two seconds."""
    return (calls - 5) * 2


CASES = [
    # A create lists once to leave someone else's fleet alone, and once to see its own running.
    Case(FLEETS, 20, emr_seconds(2 * 20), emr_seconds(20)),
    # Each cluster's auto-termination policy takes a call of its own.
    Case(EMR_CLUSTERS, 20, emr_seconds(20), emr_seconds(20)),
    Case(DATAPROCS, DATAPROC_WRITES_A_MINUTE + 50, MINUTE, None),
    Case(replace(CLUSTERS, rate_limit=None), 200, None, None),
]


@dataclass(frozen=True)
class Run:
    seconds: float
    requests: list[Request]

    def cells(self) -> list[object]:
        throttled = sum(request.is_throttled for request in self.requests)
        return [f"{self.seconds:.1f} s", f"{len(self.requests)} ({throttled})"]


def apply_and_plan(binary: Path, workload: Workload, count: int) -> list[Run]:
    name = f"quotas-{workload.resource_type.replace('_', '-')}"
    flags = ["--transition=0s", f"--state-file={Path.home() / name}.json"]
    with Sandbox(binary, "--port=0", *flags) as sandbox:
        project = Project(name, workload, sandbox)
        project.save_plan(workload.keys(sandbox, name, count), "saved")
        flags += [f"--port={sandbox.port}", "--quotas", "--latency=100ms"]
    if workload.body == DATAPROCS.body:
        # Dataproc counts by the clock's minutes, so a later start would wait less.
        time.sleep(MINUTE - time.time() % MINUTE)
    runs = []
    for command in (["apply", "saved"], PLAN):
        # A new sandbox has its quotas whole.
        with Sandbox(binary, *flags) as sandbox:
            runs.append(Run(project.run(*command), sandbox.take_requests()))
    return runs


def quotas(binary: Path) -> None:
    requests = "Requests (throttled)"
    times = ("Least", "Ours", requests, "Ours over least", "Official", requests)
    heading("With quotas and 100 ms of latency", "Resource", "Count", "Command", *times)
    for case in CASES:
        ours = apply_and_plan(binary, case.workload, case.count)
        official = OFFICIAL.get(case.workload)
        theirs = apply_and_plan(binary, official, case.count) if official else None
        leasts = {"apply": case.least_apply, "plan": case.least_plan}
        for index, (command, least) in enumerate(leasts.items()):
            row(
                f"`{case.workload.resource_type}`",
                case.count,
                command,
                f"{least:.0f} s" if least else "",
                *ours[index].cells(),
                f"{ours[index].seconds / least:.2f}" if least else "",
                *(theirs[index].cells() if theirs else ["", ""]),
            )
