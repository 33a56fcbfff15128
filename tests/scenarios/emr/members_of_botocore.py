"""Prints the members, as A.B.C, of a fleet in an add, a change and a list."""

import json
from collections.abc import Iterator

import botocore.session
from botocore.model import ListShape, Shape, StructureShape

# Configurations nest without end, and the schema serves this many levels.
LEVELS = 3


def members(shape: Shape, path: tuple[str, ...] = ()) -> Iterator[str]:
    if path.count("Configurations") > LEVELS:
        return
    if isinstance(shape, ListShape):
        yield from members(shape.member, path)
    elif isinstance(shape, StructureShape):
        for name, member in shape.members.items():
            yield from members(member, (*path, name))
    else:
        yield ".".join(path)


model = botocore.session.get_session().get_service_model("emr")
names = ("InstanceFleetConfig", "InstanceFleetModifyConfig", "InstanceFleet")
print(json.dumps([list(members(model.shape_for(name))) for name in names]))
