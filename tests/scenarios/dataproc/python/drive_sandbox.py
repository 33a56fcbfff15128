"""Takes a cluster through its life with Google's own client: drive_sandbox.py URL TOKEN."""

import sys
from collections.abc import Callable

from google.api_core import exceptions
from google.cloud import dataproc_v1 as dataproc
from google.cloud.dataproc_v1.services.cluster_controller import transports
from google.oauth2.credentials import Credentials

URL, TOKEN = sys.argv[1:]
REGION = {"project_id": "example", "region": "europe-west1"}
ETL = {**REGION, "cluster_name": "etl"}
COMPUTE = "https://www.googleapis.com/compute/v1/projects/example"
State = dataproc.ClusterStatus.State


class FixedToken(Credentials):
    def refresh(self, request):
        pass


def connect(token):
    transport = transports.ClusterControllerRestTransport(
        host=URL, credentials=FixedToken(token)
    )
    return dataproc.ClusterControllerClient(transport=transport)


def refused(error, call: Callable, request):
    try:
        call(request=request)
    except error as refusal:
        return str(refusal)
    raise AssertionError(f"accepted: {request}")


client = connect(TOKEN)
cluster = {
    "cluster_name": "etl",
    "labels": {"team": "data"},
    "config": {
        "master_config": {
            "num_instances": 3,
            "disk_config": {
                "boot_disk_type": "hyperdisk-balanced",
                "boot_disk_provisioned_iops": 3000,
            },
        },
        "gce_cluster_config": {"zone_uri": "europe-west1-c", "internal_ip_only": False},
        "software_config": {"image_version": "2.2", "optional_components": ["TRINO"]},
        "lifecycle_config": {"auto_delete_ttl": "3600s"},
    },
}
create = {**REGION, "cluster": cluster, "request_id": "first"}

operation = client.create_cluster(request=create)
assert not operation.result().config.master_config.instance_names
assert client.create_cluster(request=create).operation.name == operation.operation.name
assert "Already exists" in refused(
    exceptions.Conflict, client.create_cluster, {**create, "request_id": "second"}
)

live = client.get_cluster(request=ETL)
config = live.config
assert live.status.state == State.RUNNING
assert live.cluster_uuid == operation.metadata.cluster_uuid
assert live.labels["goog-dataproc-cluster-name"] == "etl"
assert config.master_config.instance_names == ["etl-m-0", "etl-m-1", "etl-m-2"]
assert config.master_config.disk_config.boot_disk_provisioned_iops == 3000
assert config.worker_config.num_instances == 2
assert config.gce_cluster_config.zone_uri == f"{COMPUTE}/zones/europe-west1-c"
assert "internal_ip_only" in config.gce_cluster_config
assert not config.gce_cluster_config.internal_ip_only
assert config.gce_cluster_config.shielded_instance_config.enable_vtpm
assert config.software_config.image_version == "2.2.47-debian12"
assert config.software_config.optional_components == [dataproc.Component.TRINO]
assert "auto_delete_time" in config.lifecycle_config


def patch(path, config):
    return {**ETL, "update_mask": {"paths": [path]}, "cluster": {"config": config}}


resize = patch(
    "config.worker_config.num_instances", {"worker_config": {"num_instances": 3}}
)
client.update_cluster(
    request={**resize, "graceful_decommission_timeout": "60s"}
).result()
assert (
    client.get_cluster(request=ETL).config.worker_config.instance_names[-1] == "etl-w-2"
)
one_master = patch(
    "config.master_config.num_instances", {"master_config": {"num_instances": 1}}
)
assert "not supported" in refused(
    exceptions.BadRequest, client.update_cluster, one_master
)

client.stop_cluster(request=ETL).result()
assert "STOPPED" in refused(exceptions.BadRequest, client.update_cluster, resize)
client.start_cluster(request=ETL).result()

for name in ["a", "b"]:
    client.create_cluster(request={**REGION, "cluster": {"cluster_name": name}})
pages = client.list_clusters(request={**REGION, "page_size": 2}).pages
assert [[found.cluster_name for found in page.clusters] for page in pages] == [
    ["a", "b"],
    ["etl"],
]
matches = client.list_clusters(
    request={**REGION, "filter": "status.state = ACTIVE AND labels.team = *"}
)
assert [found.cluster_name for found in matches] == ["etl"]

refused(exceptions.Unauthorized, connect("wrong").get_cluster, ETL)
refused(
    exceptions.NotFound, client.delete_cluster, {**ETL, "cluster_uuid": "a-namesake"}
)
client.delete_cluster(request={**ETL, "cluster_uuid": live.cluster_uuid}).result()
refused(exceptions.NotFound, client.get_cluster, ETL)
