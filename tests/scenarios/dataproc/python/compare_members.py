"""Holds create requests against Google's discovery document: compare_members.py FILE.

Prints each member that a user could set and no request has, and each that is never returned.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from googleapiclient.discovery_cache import get_static_doc

SCHEMAS = json.loads(get_static_doc("dataproc", "v1"))["schemas"]


def findings(message: str, sent: list[dict[str, Any]], prefix: str) -> Iterator[str]:
    for name, member in SCHEMAS[message]["properties"].items():
        if member.get("readOnly"):
            continue
        values = [body[name] for body in sent if name in body]
        if not values:
            yield f"left out {prefix}{name}"
            continue
        if member.get("description", "").startswith("Input only"):
            yield f"input only {prefix}{name}"
        if "items" in member:
            values = [item for items in values for item in items]
        if inner := member.get("items", member).get("$ref"):
            yield from findings(inner, values, f"{prefix}{name}.")


for finding in findings("Cluster", json.loads(Path(sys.argv[1]).read_text()), ""):
    print(finding)
