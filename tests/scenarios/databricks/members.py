"""Prints the members of the SDK's request and reply types, each as a.b.c, in JSON."""

import dataclasses
import json
import typing
from collections.abc import Iterator

from databricks.sdk.service import compute


def within(kind: object) -> Iterator[str]:
    for argument in typing.get_args(kind):
        yield from within(argument)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        yield from members(kind)


def members(owner: object) -> Iterator[str]:
    for name, kind in typing.get_type_hints(owner).items():
        if name != "return":
            yield name
            yield from (f"{name}.{inner}" for inner in within(kind))


TYPES = {
    "pool": (compute.InstancePoolsAPI.create, compute.GetInstancePool),
    "cluster": (compute.ClustersAPI.create, compute.ClusterSpec),
    "policy": (compute.ClusterPoliciesAPI.create, compute.Policy),
    "library": (compute.Library, compute.Library),
}
print(
    json.dumps(
        {
            name: {"request": list(members(request)), "reply": list(members(reply))}
            for name, (request, reply) in TYPES.items()
        }
    )
)
