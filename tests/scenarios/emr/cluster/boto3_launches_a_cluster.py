"""Takes a cluster of groups through its life with boto3. Usage: URL ACCESS_KEY SECRET_KEY"""

import sys
from collections.abc import Callable
from typing import Any

import boto3
from botocore.exceptions import ClientError

URL, ACCESS_KEY, SECRET_KEY = sys.argv[1:]
PASSWORD = "javax.jdo.option.ConnectionPassword"

emr = boto3.client(
    "emr",
    endpoint_url=URL,
    region_name="us-east-1",
    aws_access_key_id=ACCESS_KEY,
    aws_secret_access_key=SECRET_KEY,
)


def refusal(call: Callable[..., object], **arguments: object) -> str:
    try:
        call(**arguments)
    except ClientError as error:
        return str(error.response["Error"]["Message"])
    raise AssertionError(f"accepted: {arguments}")


def described() -> Any:
    return emr.describe_cluster(ClusterId=cluster)["Cluster"]


def core() -> Any:
    groups = emr.list_instance_groups(ClusterId=cluster)["InstanceGroups"]
    return next(group for group in groups if group["InstanceGroupType"] == "CORE")


def wait(waiter: str) -> None:
    pace = {"Delay": 0, "MaxAttempts": 10}
    emr.get_waiter(waiter).wait(ClusterId=cluster, WaiterConfig=pace)


cluster = emr.run_job_flow(
    Name="etl",
    ReleaseLabel="emr-7.5.0",
    LogUri="s3://logs/etl",
    Applications=[{"Name": "spark"}],
    Configurations=[
        {"Classification": "hive-site", "Properties": {PASSWORD: "secret"}}
    ],
    BootstrapActions=[{"Name": "setup", "ScriptBootstrapAction": {"Path": "s3://b/s"}}],
    Instances={
        "InstanceGroups": [
            {"InstanceRole": role, "InstanceType": "m5.xlarge", "InstanceCount": count}
            for role, count in [("MASTER", 1), ("CORE", 2)]
        ],
        "KeepJobFlowAliveWhenNoSteps": True,
        "TerminationProtected": True,
        "Ec2SubnetId": "subnet-1",
    },
)["JobFlowId"]
resize = [{"InstanceGroupId": core()["Id"], "InstanceCount": 4}]
assert "running or waiting" in refusal(
    emr.modify_instance_groups, InstanceGroups=resize
)
wait("cluster_running")

live = described()
assert live["LogUri"] == "s3n://logs/etl/"
assert live["Applications"][0]["Name"] == "Spark"
assert live["Configurations"][0]["Properties"] == {PASSWORD: "********"}
assert live["Ec2InstanceAttributes"]["RequestedEc2SubnetIds"] == ["subnet-1"]
assert live["OSReleaseLabel"]
actions = emr.list_bootstrap_actions(ClusterId=cluster)["BootstrapActions"]
assert actions[0]["ScriptPath"] == "s3://b/s"
assert len(core()["EbsBlockDevices"]) == 2
assert "mutually exclusive" in refusal(emr.list_instance_fleets, ClusterId=cluster)

emr.modify_instance_groups(InstanceGroups=resize)
assert [core()["Status"]["State"] for _ in range(3)] == [
    "RUNNING",
    "RESIZING",
    "RUNNING",
]
assert core()["RunningInstanceCount"] == 4

override = [{"Classification": "yarn-site", "Properties": {"a": "1"}}]
change = {"InstanceGroupId": core()["Id"], "Configurations": override}
emr.modify_instance_groups(ClusterId=cluster, InstanceGroups=[change])
versions = [core()["LastSuccessfullyAppliedConfigurationsVersion"] for _ in range(3)]
assert versions == [0, 0, 1]

step = {"Name": "job", "HadoopJarStep": {"Jar": "job.jar"}}
ids = emr.add_job_flow_steps(JobFlowId=cluster, Steps=[step] * 60)["StepIds"]
pages = list(emr.get_paginator("list_steps").paginate(ClusterId=cluster))
assert [len(page["Steps"]) for page in pages] == [50, 10]
assert pages[0]["Steps"][0]["Id"] == ids[-1]

emr.add_tags(ResourceId=cluster, Tags=[{"Key": "team", "Value": "data"}])
emr.put_auto_termination_policy(ClusterId=cluster, AutoTerminationPolicy={})
policy = emr.get_auto_termination_policy(ClusterId=cluster)["AutoTerminationPolicy"]
assert policy == {"IdleTimeout": 3600}

assert "termination protected" in refusal(emr.terminate_job_flows, JobFlowIds=[cluster])
emr.set_termination_protection(JobFlowIds=[cluster], TerminationProtected=False)
emr.terminate_job_flows(JobFlowIds=[cluster])
wait("cluster_terminated")
assert described()["Status"]["StateChangeReason"]["Code"] == "USER_REQUEST"
assert "terminated" in refusal(emr.remove_tags, ResourceId=cluster, TagKeys=["team"])
