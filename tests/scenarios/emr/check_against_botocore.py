"""Checks logged requests against botocore's model of EMR. Usage: FILE

FILE holds a JSON list of [operation, body].
"""

import json
import sys
from pathlib import Path

import botocore.session
from botocore.validate import validate_parameters


def check_enums_and_maxima(value, shape):
    """botocore's own validator leaves these to the service."""
    if shape.type_name == "structure":
        for name, member in value.items():
            check_enums_and_maxima(member, shape.members[name])
    elif shape.type_name == "list":
        for item in value:
            check_enums_and_maxima(item, shape.member)
    elif shape.type_name == "string":
        assert not shape.enum or value in shape.enum, f"{value} is no {shape.name}"
        assert len(value) <= shape.metadata.get("max", len(value)), (
            f"{shape.name} is too long"
        )


model = botocore.session.get_session().get_service_model("emr")
requests = json.loads(Path(sys.argv[1]).read_text())
for operation, body in requests:
    input_shape = model.operation_model(operation).input_shape
    validate_parameters(body, input_shape)
    check_enums_and_maxima(body, input_shape)
print(len(requests))
