"""Prints where requests depart from Google's discovery document: check_requests.py FILE."""

import json
import re
import sys
from pathlib import Path

from googleapiclient.discovery_cache import get_static_doc

DOCUMENT = json.loads(get_static_doc("dataproc", "v1"))
REGIONS = DOCUMENT["resources"]["projects"]["resources"]["regions"]["resources"]
TYPES = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
}
FORMATS = {
    "int64": r"-?\d+",
    "google-duration": r"\d+(\.\d{1,9})?s",
    "google-datetime": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)",
}


def value_faults(value, schema, path):
    if schema.get("readOnly"):
        yield f"{path} is output only"
    schema = DOCUMENT["schemas"].get(schema.get("$ref"), schema)
    pattern = FORMATS.get(schema.get("format"))
    if type(value) is not TYPES[schema["type"]]:
        yield f"{path} is not of type {schema['type']}"
    elif value not in schema.get("enum", [value]) or (
        pattern and not re.fullmatch(pattern, value)
    ):
        yield f"{path} cannot be {value}"
    elif isinstance(value, list):
        for item in value:
            yield from value_faults(item, schema["items"], path)
    elif isinstance(value, dict):
        for name, member in value.items():
            known = schema.get("properties", {}).get(
                name, schema.get("additionalProperties")
            )
            if known:
                yield from value_faults(member, known, f"{path}.{name}")
            else:
                yield f"{path}.{name} is unknown"


def request_faults(request):
    name = request["operation"]
    first, *inner, call = name.split(".")
    collection = REGIONS[first]
    for part in inner:
        collection = collection["resources"][part]
    method = collection["methods"][call]
    route = re.sub(r"\{\w+\}", "[^/]+", "/" + method["flatPath"])
    if request["method"] != method["httpMethod"] or not re.fullmatch(
        route, request["path"]
    ):
        yield f"{name} has the wrong route"
    for key, value in request["query"]:
        parameter = method["parameters"].get(key)
        if not parameter:
            yield f"{name}?{key} is unknown"
        else:
            typed = int(value) if parameter["type"] == "integer" else value
            yield from value_faults(typed, parameter, f"{name}?{key}")
    if "request" in method:
        yield from value_faults(request["body"], method["request"], name)
    elif request["body"] is not None:
        yield f"{name} takes no body"


for request in json.loads(Path(sys.argv[1]).read_text()):
    for fault in request_faults(request):
        print(fault)
