"""What is planned: one body for each kind of resource, under each provider that serves it."""

from dataclasses import dataclass
from enum import Enum

import boto3  # type: ignore[import-untyped]

from sandbox import Sandbox

REGION = "us-east-1"

FLEET = """
  cluster_id           = KEY
  name                 = "task"
  target_spot_capacity = 4
  instance_type_configs {
    instance_type     = "m5.xlarge"
    weighted_capacity = 1
  }
  instance_type_configs {
    instance_type     = "m5.2xlarge"
    weighted_capacity = 2
  }
"""

EMR_CLUSTER = """
  name          = KEY
  release_label = "emr-7.5.0"
  applications  = ["Spark"]
  service_role  = "EMR_DefaultRole"
  # Without it, the official resource plans a replacement.
  os_release_label = "2023.6.20241031.0"
  ec2_attributes { instance_profile = "EMR_EC2_DefaultRole" }
  master_instance_group { instance_type = "m5.xlarge" }
  core_instance_group {
    instance_type  = "m5.xlarge"
    instance_count = 2
  }
"""

DATAPROC = """
  name   = KEY
  region = "us-central1"
  cluster_config {
    master_config {
      num_instances = 1
      machine_type  = "n2-standard-4"
    }
    worker_config {
      num_instances = 2
      machine_type  = "n2-standard-4"
    }
  }
"""

POOL = """
  instance_pool_name                    = KEY
  node_type_id                          = "i3.xlarge"
  idle_instance_autotermination_minutes = 15
"""

CLUSTER = """
  cluster_name  = KEY
  spark_version = "16.4.x-scala2.12"
  node_type_id  = "i3.xlarge"
  num_workers   = 2
"""


class Repetition(Enum):
    """The argument that repeats a resource, and what a body's KEY then stands for."""

    COUNT = ("count = length(var.keys)", "var.keys[count.index]")
    # The CLI sorts the whole set again for each instance, whatever the provider.
    FOR_EACH = ("for_each = toset(var.keys)", "each.key")


@dataclass(frozen=True)
class Workload:
    resource_type: str
    body: str
    provider: str = "sparkfleet"
    # Otherwise the pace would be all that the Databricks rows measure.
    rate_limit: int | None = 100_000

    def config(self, sandbox: Sandbox, repetition: Repetition) -> str:
        """One instance for each of the variable `keys`."""
        argument, key = repetition.value
        return f"""
            {provider_config(self, sandbox)}
            variable "keys" {{ type = list(string) }}
            resource "{self.resource_type}" "each" {{
              {f"provider = {self.provider}" if self.provider else ""}
              {argument}
              {self.body.replace("KEY", key)}
            }}
        """

    def keys(self, sandbox: Sandbox, prefix: str, count: int) -> list[str]:
        """A name for each instance. A cluster has one task fleet, so each gets a new cluster."""
        if self.body == FLEET:
            return emr_clusters(sandbox, count)
        return [f"{prefix}-{number}" for number in range(count)]


FLOOR = Workload("terraform_data", "input = KEY", provider="")
POOLS = Workload("databricks_instance_pool", POOL)
CLUSTERS = Workload("databricks_cluster", CLUSTER)
FLEETS = Workload("emr_instance_fleet", FLEET)
EMR_CLUSTERS = Workload("emr_cluster", EMR_CLUSTER)
DATAPROCS = Workload("dataproc_cluster", DATAPROC)

OURS = [FLEETS, EMR_CLUSTERS, DATAPROCS, POOLS, CLUSTERS]
OFFICIAL = {
    FLEETS: Workload("aws_emr_instance_fleet", FLEET, "aws"),
    EMR_CLUSTERS: Workload("aws_emr_cluster", EMR_CLUSTER, "aws"),
    DATAPROCS: Workload("google_dataproc_cluster", DATAPROC, "google"),
}


def source(provider: str) -> str:
    if provider == "sparkfleet":
        return "terraform.local/local/sparkfleet"
    return f"registry.terraform.io/hashicorp/{provider}"


def provider_config(workload: Workload, sandbox: Sandbox) -> str:
    provider = workload.provider
    if not provider:
        return ""
    required = f"""
        terraform {{
          required_providers {{
            {provider} = {{ source = "{source(provider)}" }}
          }}
        }}
    """
    return required + provider_block(provider, workload.rate_limit, sandbox)


def provider_block(provider: str, rate_limit: int | None, sandbox: Sandbox) -> str:
    if provider == "aws":
        # Every start-up check that can be skipped is, in the official provider's favour.
        return f"""
            provider "aws" {{
              region                      = "{REGION}"
              access_key                  = "{sandbox.setting("access_key")}"
              secret_key                  = "{sandbox.setting("secret_key")}"
              skip_metadata_api_check     = true
              skip_credentials_validation = true
              skip_requesting_account_id  = true
              endpoints {{ emr = "{sandbox.url}" }}
            }}
        """
    if provider == "google":
        return f"""
            provider "google" {{
              project                  = "{sandbox.setting("project")}"
              access_token             = "{sandbox.setting("access_token")}"
              dataproc_custom_endpoint = "{sandbox.url}/v1/"
            }}
        """
    limited = f"databricks {{\n    rate_limit = {rate_limit or 'null'}"
    return sandbox.provider_block.replace("databricks {", limited)


def emr_clusters(sandbox: Sandbox, count: int) -> list[str]:
    emr = boto3.client(
        "emr",
        region_name=REGION,
        endpoint_url=sandbox.url,
        aws_access_key_id=sandbox.setting("access_key"),
        aws_secret_access_key=sandbox.setting("secret_key"),
    )
    fleets = [
        {
            "InstanceFleetType": kind,
            "TargetOnDemandCapacity": 1,
            "InstanceTypeConfigs": [{"InstanceType": "m5.xlarge"}],
        }
        for kind in ("MASTER", "CORE")
    ]
    instances = {"InstanceFleets": fleets, "KeepJobFlowAliveWhenNoSteps": True}
    return [
        emr.run_job_flow(Name="bench", ReleaseLabel="emr-7.5.0", Instances=instances)[
            "JobFlowId"
        ]
        for _ in range(count)
    ]
