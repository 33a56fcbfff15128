//! The members of the operations on a cluster, its groups and its steps.

use super::shapes::Shape::{
    self, Amount, Anything, Configurations, Count, Flag, List, Object, OneOf, ShortText, Text,
    TextMap,
};
use super::shapes::{CLUSTER_ID, EBS, NEW_FLEET, SCALING_POLICY};

const ROLE: Shape = OneOf(&["MASTER", "CORE", "TASK"]);
const MARKET: Shape = OneOf(&["ON_DEMAND", "SPOT"]);
const TEXTS: Shape = List(&Text);
const PAIRS: Shape = List(&Object(&[("Key", Text), ("Value", Text)]));
const JOB_FLOWS: (&str, Shape) = ("JobFlowIds!", TEXTS);
const GROUP_ID: (&str, Shape) = ("InstanceGroupId!", ShortText);
const MARKER: (&str, Shape) = ("Marker", Text);

const ADJUSTMENT: Shape = Object(&[
    (
        "AdjustmentType",
        OneOf(&[
            "CHANGE_IN_CAPACITY",
            "PERCENT_CHANGE_IN_CAPACITY",
            "EXACT_CAPACITY",
        ]),
    ),
    ("ScalingAdjustment!", Anything),
    ("CoolDown", Count),
]);

const ALARM: Shape = Object(&[
    (
        "ComparisonOperator!",
        OneOf(&[
            "GREATER_THAN_OR_EQUAL",
            "GREATER_THAN",
            "LESS_THAN",
            "LESS_THAN_OR_EQUAL",
        ]),
    ),
    ("EvaluationPeriods", Count),
    ("MetricName!", Text),
    ("Namespace", Text),
    ("Period!", Count),
    (
        "Statistic",
        OneOf(&["SAMPLE_COUNT", "AVERAGE", "SUM", "MINIMUM", "MAXIMUM"]),
    ),
    ("Threshold!", Amount),
    ("Unit", Text),
    ("Dimensions", PAIRS),
]);

const RULE: Shape = Object(&[
    ("Name!", Text),
    ("Description", Text),
    (
        "Action!",
        Object(&[
            ("Market", MARKET),
            ("SimpleScalingPolicyConfiguration!", ADJUSTMENT),
        ]),
    ),
    ("Trigger!", Object(&[("CloudWatchAlarmDefinition!", ALARM)])),
]);

const AUTOSCALING: Shape = Object(&[
    (
        "Constraints!",
        Object(&[("MinCapacity!", Count), ("MaxCapacity!", Count)]),
    ),
    ("Rules!", List(&RULE)),
]);

const NEW_GROUP: Shape = Object(&[
    ("Name", ShortText),
    ("Market", MARKET),
    ("InstanceRole!", ROLE),
    ("BidPrice", ShortText),
    ("InstanceType!", ShortText),
    ("InstanceCount!", Count),
    ("Configurations", Configurations),
    ("EbsConfiguration", EBS),
    ("AutoScalingPolicy", AUTOSCALING),
    ("CustomAmiId", ShortText),
]);

const GROUP_CHANGE: Shape = Object(&[
    GROUP_ID,
    ("InstanceCount", Count),
    ("Configurations", Configurations),
]);

const INSTANCES: Shape = Object(&[
    ("InstanceFleets", List(&NEW_FLEET)),
    ("InstanceGroups", List(&NEW_GROUP)),
    ("KeepJobFlowAliveWhenNoSteps", Flag),
    ("TerminationProtected", Flag),
    ("UnhealthyNodeReplacement", Flag),
    ("Ec2KeyName", ShortText),
    ("Ec2SubnetId", ShortText),
    ("Ec2SubnetIds", List(&ShortText)),
    ("EmrManagedMasterSecurityGroup", ShortText),
    ("EmrManagedSlaveSecurityGroup", ShortText),
    ("ServiceAccessSecurityGroup", ShortText),
    ("AdditionalMasterSecurityGroups", List(&ShortText)),
    ("AdditionalSlaveSecurityGroups", List(&ShortText)),
]);

const STEP: Shape = Object(&[
    ("Name!", ShortText),
    (
        "ActionOnFailure",
        OneOf(&[
            "TERMINATE_JOB_FLOW",
            "TERMINATE_CLUSTER",
            "CANCEL_AND_WAIT",
            "CONTINUE",
        ]),
    ),
    (
        "HadoopJarStep!",
        Object(&[
            ("Jar!", Text),
            ("MainClass", Text),
            ("Args", TEXTS),
            ("Properties", PAIRS),
        ]),
    ),
]);

const BOOTSTRAP_ACTION: Shape = Object(&[
    ("Name!", ShortText),
    (
        "ScriptBootstrapAction!",
        Object(&[("Path!", Text), ("Args", TEXTS)]),
    ),
]);

const KERBEROS: Shape = Object(&[
    ("Realm!", ShortText),
    ("KdcAdminPassword!", ShortText),
    ("CrossRealmTrustPrincipalPassword", ShortText),
    ("ADDomainJoinUser", ShortText),
    ("ADDomainJoinPassword", ShortText),
]);

const PLACEMENT: Shape = Object(&[
    ("InstanceRole!", ROLE),
    (
        "PlacementStrategy",
        OneOf(&["SPREAD", "PARTITION", "CLUSTER", "NONE"]),
    ),
]);

const CLOUD_WATCH: Shape = Object(&[
    ("Enabled!", Flag),
    ("LogGroupName", Text),
    ("LogStreamNamePrefix", Text),
    ("EncryptionKeyArn", Text),
    ("LogTypes", Anything),
]);

const MONITORING: Shape = Object(&[
    ("CloudWatchLogConfiguration", CLOUD_WATCH),
    (
        "S3LoggingConfiguration",
        Object(&[("LogTypeUploadPolicy", TextMap)]),
    ),
]);

const AUTO_TERMINATION: (&str, Shape) =
    ("AutoTerminationPolicy", Object(&[("IdleTimeout", Count)]));

const NEW_CLUSTER: Shape = Object(&[
    ("Name!", ShortText),
    ("Instances!", INSTANCES),
    ("ReleaseLabel", ShortText),
    ("OSReleaseLabel", ShortText),
    ("AdditionalInfo", Text),
    (
        "Applications",
        List(&Object(&[("Name", Text), ("Args", TEXTS)])),
    ),
    ("AutoScalingRole", Text),
    AUTO_TERMINATION,
    ("BootstrapActions", List(&BOOTSTRAP_ACTION)),
    ("Configurations", Configurations),
    ("CustomAmiId", ShortText),
    ("EbsRootVolumeIops", Count),
    ("EbsRootVolumeSize", Count),
    ("EbsRootVolumeThroughput", Count),
    ("JobFlowRole", Text),
    ("KerberosAttributes", KERBEROS),
    ("LogEncryptionKmsKeyId", Text),
    ("LogUri", Text),
    ("ManagedScalingPolicy", SCALING_POLICY),
    ("MonitoringConfiguration", MONITORING),
    ("PlacementGroupConfigs", List(&PLACEMENT)),
    (
        "ScaleDownBehavior",
        OneOf(&["TERMINATE_AT_INSTANCE_HOUR", "TERMINATE_AT_TASK_COMPLETION"]),
    ),
    ("SecurityConfiguration", Text),
    ("ServiceRole", Text),
    ("StepConcurrencyLevel", Count),
    ("Steps", List(&STEP)),
    ("Tags", PAIRS),
    ("VisibleToAllUsers", Flag),
]);

pub fn input_of(operation: &str) -> Option<Shape> {
    Some(match operation {
        "RunJobFlow" => NEW_CLUSTER,
        "TerminateJobFlows" => Object(&[JOB_FLOWS]),
        "ListInstanceGroups" | "ListBootstrapActions" => Object(&[CLUSTER_ID, MARKER]),
        "ListSteps" => Object(&[CLUSTER_ID, ("StepStates", TEXTS), MARKER]),
        "AddJobFlowSteps" => Object(&[("JobFlowId!", ShortText), ("Steps!", List(&STEP))]),
        "AddInstanceGroups" => Object(&[
            ("JobFlowId!", ShortText),
            ("InstanceGroups!", List(&NEW_GROUP)),
        ]),
        "ModifyInstanceGroups" => Object(&[
            ("ClusterId", ShortText),
            ("InstanceGroups!", List(&GROUP_CHANGE)),
        ]),
        "PutAutoScalingPolicy" => {
            Object(&[CLUSTER_ID, GROUP_ID, ("AutoScalingPolicy!", AUTOSCALING)])
        }
        "RemoveAutoScalingPolicy" => Object(&[CLUSTER_ID, GROUP_ID]),
        "ModifyCluster" => Object(&[CLUSTER_ID, ("StepConcurrencyLevel!", Count)]),
        "AddTags" => Object(&[("ResourceId!", Text), ("Tags!", PAIRS)]),
        "RemoveTags" => Object(&[("ResourceId!", Text), ("TagKeys!", TEXTS)]),
        "GetAutoTerminationPolicy" | "RemoveAutoTerminationPolicy" => Object(&[CLUSTER_ID]),
        "PutAutoTerminationPolicy" => Object(&[CLUSTER_ID, AUTO_TERMINATION]),
        "SetTerminationProtection" => Object(&[JOB_FLOWS, ("TerminationProtected!", Flag)]),
        "SetUnhealthyNodeReplacement" => Object(&[JOB_FLOWS, ("UnhealthyNodeReplacement!", Flag)]),
        "SetKeepJobFlowAliveWhenNoSteps" => {
            Object(&[JOB_FLOWS, ("KeepJobFlowAliveWhenNoSteps!", Flag)])
        }
        "SetVisibleToAllUsers" => Object(&[JOB_FLOWS, ("VisibleToAllUsers!", Flag)]),
        _ => return None,
    })
}
