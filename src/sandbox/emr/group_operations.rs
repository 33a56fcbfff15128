//! The operations on a cluster's instance groups.

use serde_json::{Value, json};

use super::error::ApiError;
use super::group::Group;
use super::instance_types::items;
use super::operations::page;
use super::{Emr, text};
use crate::sandbox::Context;

const GROUPS_PER_PAGE: usize = 50;

impl Emr {
    /// Null stands for an empty body.
    pub(super) fn operate_on_groups(
        &mut self,
        operation: &str,
        index: usize,
        input: &Value,
        context: &Context,
    ) -> Result<Value, ApiError> {
        let cluster = &mut self.clusters[index];
        let (id, arn) = (cluster.id.clone(), cluster.arn());
        if operation == "ListInstanceGroups" {
            let groups = cluster.groups()?.iter_mut().rev().collect();
            return page("InstanceGroups", groups, GROUPS_PER_PAGE, input, |group| {
                group.show(context)
            });
        }
        cluster.refuse_if_ended()?;
        let has_role = cluster.flow.described.get("AutoScalingRole").is_some();
        let is_waiting = cluster.state() == "WAITING";
        let (groups, changes) = (cluster.groups()?, items(&input["InstanceGroups"]));
        match operation {
            "AddInstanceGroups" => {
                if changes
                    .iter()
                    .any(|config| config["InstanceRole"] != "TASK")
                {
                    return Err(ApiError::validation(
                        "Only task groups can be added to a cluster.",
                    ));
                }
                let new = self.new_groups(&id, changes, context)?;
                let ids: Vec<_> = new.iter().map(|group| group.id.clone()).collect();
                self.clusters[index].groups()?.extend(new);
                Ok(json!({"JobFlowId": id, "InstanceGroupIds": ids, "ClusterArn": arn}))
            }
            "ModifyInstanceGroups" if !is_waiting => Err(ApiError::validation(
                "An instance group may only be modified when the cluster is running or waiting.",
            )),
            "ModifyInstanceGroups" => {
                for change in changes {
                    named(groups, change)?.check(change)?;
                }
                for change in changes {
                    named(groups, change)?.modify(change, &self.controls, context);
                }
                Ok(Value::Null)
            }
            "PutAutoScalingPolicy" if !has_role => Err(ApiError::validation(
                "An automatic scaling policy needs an AutoScalingRole.",
            )),
            "PutAutoScalingPolicy" => {
                let group = named(groups, input)?;
                let policy = group.put_policy(&input["AutoScalingPolicy"], &id, context);
                Ok(
                    json!({"ClusterId": id, "InstanceGroupId": group.id, "AutoScalingPolicy": policy, "ClusterArn": arn}),
                )
            }
            _ => {
                named(groups, input)?.remove_policy(context);
                Ok(json!({}))
            }
        }
    }

    pub(super) fn new_groups(
        &mut self,
        cluster_id: &str,
        configs: &[Value],
        context: &Context,
    ) -> Result<Vec<Group>, ApiError> {
        let mut groups = Vec::new();
        for config in configs {
            let mut group = Group::running(self.new_id("ig"), config, &self.controls, context)?;
            if let Some(policy) = config.get("AutoScalingPolicy") {
                group.put_policy(policy, cluster_id, context);
            }
            groups.push(group);
        }
        Ok(groups)
    }
}

fn named<'a>(groups: &'a mut [Group], request: &Value) -> Result<&'a mut Group, ApiError> {
    let id = text(&request["InstanceGroupId"]);
    let found = groups.iter_mut().find(|group| group.id == id);
    found.ok_or_else(|| ApiError::validation(format!("Instance group id '{id}' is not valid.")))
}
