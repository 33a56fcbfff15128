"""Takes a fleet through its life with boto3. Usage: URL ACCESS_KEY SECRET_KEY"""

import sys

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

URL, ACCESS_KEY, SECRET_KEY = sys.argv[1:]


def client(
    service="emr", key=ACCESS_KEY, secret=SECRET_KEY, token=None, region="us-east-1"
):
    return boto3.client(
        service,
        endpoint_url=URL,
        region_name=region,
        aws_access_key_id=key,
        aws_secret_access_key=secret,
        aws_session_token=token,
        config=Config(retries={"total_max_attempts": 1}),
    )


def refusal(call, **arguments):
    try:
        call(**arguments)
    except ClientError as error:
        return (
            f"{error.response['Error']['Code']}: {error.response['Error']['Message']}"
        )
    raise AssertionError(f"accepted: {arguments}")


def fleet(kind, units, **more):
    return {
        "InstanceFleetType": kind,
        "TargetOnDemandCapacity": units,
        "InstanceTypeConfigs": [{"InstanceType": "m5.xlarge"}],
        **more,
    }


def task_fleet(cluster):
    fleets = emr.list_instance_fleets(ClusterId=cluster)["InstanceFleets"]
    return next(fleet for fleet in fleets if fleet["InstanceFleetType"] == "TASK")


def states(cluster, reads):
    return [task_fleet(cluster)["Status"]["State"] for _ in range(reads)]


def run_cluster(fleets):
    instances = {"InstanceFleets": fleets, "KeepJobFlowAliveWhenNoSteps": True}
    return emr.run_job_flow(Name="etl", Instances=instances)["JobFlowId"]


def modification(cluster, fleet_id, **change):
    return {
        "ClusterId": cluster,
        "InstanceFleet": {"InstanceFleetId": fleet_id, **change},
    }


def check_logins():
    assert refusal(client(secret="wrong").list_clusters).startswith("InvalidSignature")
    assert refusal(client(key="UNKNOWN").list_clusters).startswith("UnrecognizedClient")
    role = "arn:aws:iam::123456789012:role/deploy"
    session = client("sts").assume_role(RoleArn=role, RoleSessionName="test")[
        "Credentials"
    ]
    keys = {"key": session["AccessKeyId"], "secret": session["SecretAccessKey"]}
    assert refusal(client(**keys).list_clusters).startswith("UnrecognizedClient")
    caller = client("sts", token=session["SessionToken"], **keys).get_caller_identity()
    assert caller["Arn"].endswith("assumed-role/deploy/test")
    elsewhere = client(region="eu-west-1").describe_cluster
    assert "is not valid" in refusal(elsewhere, ClusterId="j-SANDBOX")


def check_a_fleet_from_start_to_end():
    cluster = run_cluster([fleet("MASTER", 1), fleet("CORE", 2)])
    types = [{"InstanceType": "m5.2xlarge", "WeightedCapacity": 4}]
    launch = {"OnDemandSpecification": {"AllocationStrategy": "lowest-price"}}
    task = fleet("TASK", 5, InstanceTypeConfigs=types, LaunchSpecifications=launch)
    fleet_id = emr.add_instance_fleet(ClusterId=cluster, InstanceFleet=task)[
        "InstanceFleetId"
    ]
    resize = modification(
        cluster, fleet_id, TargetOnDemandCapacity=1, TargetSpotCapacity=0
    )
    assert "running or waiting" in refusal(emr.modify_instance_fleet, **resize)
    assert states(cluster, 3) == ["PROVISIONING", "BOOTSTRAPPING", "RUNNING"]

    live = task_fleet(cluster)
    assert live["ProvisionedOnDemandCapacity"] == 8
    assert live["LaunchSpecifications"]["OnDemandSpecification"] == {
        "AllocationStrategy": "LOWEST_PRICE"
    }
    (specification,) = live["InstanceTypeSpecifications"]
    assert specification["BidPriceAsPercentageOfOnDemandPrice"] == 100.0
    volumes = [
        device["VolumeSpecification"] for device in specification["EbsBlockDevices"]
    ]
    assert volumes == [{"VolumeType": "gp2", "SizeInGB": 32}] * 4

    refusal(emr.add_instance_fleet, ClusterId=cluster, InstanceFleet=task)
    refusal(
        emr.modify_instance_fleet,
        **modification(cluster, fleet_id, TargetSpotCapacity=1),
    )
    emr.modify_instance_fleet(**resize)
    assert states(cluster, 3) == ["RUNNING", "RESIZING", "RUNNING"]

    limits = {"UnitType": "InstanceFleetUnits", "MinimumCapacityUnits": 8}
    policy = {"ComputeLimits": {**limits, "MaximumCapacityUnits": 20}}
    emr.put_managed_scaling_policy(ClusterId=cluster, ManagedScalingPolicy=policy)
    assert (
        emr.get_managed_scaling_policy(ClusterId=cluster)["ManagedScalingPolicy"]
        == policy
    )
    assert task_fleet(cluster)["TargetSpotCapacity"] == 8

    emr.terminate_job_flows(JobFlowIds=[cluster])
    assert "shutting down" in refusal(emr.modify_instance_fleet, **resize)
    assert (
        emr.describe_cluster(ClusterId=cluster)["Cluster"]["Status"]["State"]
        == "TERMINATED"
    )
    assert states(cluster, 1) == ["TERMINATED"]


def check_paging():
    groups = [run_cluster([]) for _ in range(58)]
    pages = emr.get_paginator("list_clusters").paginate()
    assert [len(page["Clusters"]) for page in pages] == [50, 10]
    assert "mutually exclusive" in refusal(
        emr.list_instance_fleets, ClusterId=groups[0]
    )


emr = client()
check_logins()
check_a_fleet_from_start_to_end()
check_paging()
