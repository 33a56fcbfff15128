"""Drives the sandbox's cluster policies with Databricks' own SDK. Arguments: host, token."""

import json
import sys
from collections.abc import Callable
from typing import Any

from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.service import compute

host, token = sys.argv[1:]
workspace = WorkspaceClient(host=host, token=token, auth_type="pat")
clusters, policies = workspace.clusters, workspace.cluster_policies
RUNTIME = "16.4.x-scala2.12"


def refusal(call: Callable[[], object]) -> errors.DatabricksError:
    try:
        call()
    except errors.DatabricksError as error:
        return error
    raise AssertionError("not refused")


def create(name: str, rules: object) -> str:
    policy_id = policies.create(name=name, definition=json.dumps(rules)).policy_id
    assert policy_id
    return policy_id


def check_routes() -> None:
    jar = [compute.Library(jar="a.jar")]
    policy_id = policies.create(
        name="small", definition="{ }", max_clusters_per_user=2, libraries=jar
    ).policy_id
    assert policy_id
    policy = policies.get(policy_id)
    assert (policy.definition, policy.libraries) == ("{ }", jar)
    assert "already exists" in str(refusal(lambda: create("SMALL", {})))

    policies.edit(policy_id, name="renamed", definition="{}")
    policy = policies.get(policy_id)
    assert (policy.name, policy.max_clusters_per_user) == ("renamed", None)

    policies.delete(policy_id)
    gone = refusal(lambda: policies.get(policy_id))
    assert isinstance(gone, errors.ResourceDoesNotExist)


def check_families() -> None:
    names = {it.policy_family_id: it.name for it in workspace.policy_families.list()}
    (built_in,) = policies.list()
    assert built_in.is_default and built_in.name == names["personal-vm"]
    assert built_in.policy_id
    policy_id = built_in.policy_id
    assert "cannot be deleted" in str(refusal(lambda: policies.delete(policy_id)))

    overrides = {"num_workers": {"type": "range", "maxValue": 2}}
    policies.edit(
        policy_id,
        name=built_in.name,
        policy_family_id="personal-vm",
        policy_family_definition_overrides=json.dumps(overrides),
    )
    family = json.loads(workspace.policy_families.get("personal-vm").definition or "")
    assert json.loads(policies.get(policy_id).definition or "") == family | overrides


def check_enforcement() -> None:
    rules = {
        "autotermination_minutes": {"type": "fixed", "value": 30},
        "num_workers": {"type": "range", "maxValue": 4, "defaultValue": 2},
        "custom_tags.Unit": {"type": "fixed", "value": "A"},
        "spark_conf.a.b.c": {"type": "regex", "pattern": "[0-9]+"},
    }
    usual: dict[str, Any] = {
        "node_type_id": "i3.xlarge",
        "policy_id": create("strict", rules),
    }
    cluster = clusters.create_and_wait(
        RUNTIME, apply_policy_default_values=True, spark_conf={"a.b.c": "1"}, **usual
    )
    assert (cluster.autotermination_minutes, cluster.num_workers) == (30, 2)
    assert cluster.custom_tags == {"Unit": "A"}

    tags = {"Unit": "B"}
    error = refusal(
        lambda: clusters.create(RUNTIME, num_workers=5, custom_tags=tags, **usual)
    )
    assert isinstance(error, errors.InvalidParameterValue)
    assert str(error).split("; ") == [
        "Validation failed for num_workers, the value cannot be greater than 4",
        'Validation failed for custom_tags, Unit must be A (is "B")',
        "Validation failed for spark_conf, a.b.c must be present",
    ]
    resize = refusal(lambda: clusters.resize(cluster.cluster_id or "", num_workers=5))
    assert "Validation failed for num_workers" in str(resize)

    usual["policy_id"] = create("broken", [])
    assert "malformed policy" in str(refusal(lambda: clusters.create(RUNTIME, **usual)))


check_routes()
check_families()
check_enforcement()
