//! EMR's operations, on bodies that have already passed the shape check.

use serde_json::{Value, json};

use super::cluster::{Cause, Cluster};
use super::error::ApiError;
use super::fleet::Fleet;
use super::instance_types::items;
use super::{Emr, launch, text};
use crate::sandbox::Context;

const PER_PAGE: usize = 50;

impl Emr {
    /// Null stands for an empty body.
    pub(super) fn operate(
        &mut self,
        operation: &str,
        region: &str,
        input: &Value,
        context: &Context,
    ) -> Result<Value, ApiError> {
        match operation {
            "RunJobFlow" => self.run_job_flow(region, input, context),
            "ListClusters" => self.list_clusters(region, input, context),
            _ if input.get("JobFlowIds").is_some() => {
                for id in items(&input["JobFlowIds"]) {
                    let index = self.find_cluster(region, text(id));
                    let index = index.map_err(|_| unknown_job_flow())?;
                    self.operate_on_cluster(operation, index, input, context)?;
                }
                Ok(Value::Null)
            }
            _ => {
                let index = match input["JobFlowId"].as_str() {
                    Some(id) => self
                        .find_cluster(region, id)
                        .map_err(|_| unknown_job_flow())?,
                    None => self.find_cluster(region, &self.cluster_named_in(input))?,
                };
                self.operate_on_cluster(operation, index, input, context)
            }
        }
    }

    /// A change of groups may name only those.
    fn cluster_named_in(&self, input: &Value) -> String {
        let group = text(&input["InstanceGroups"][0]["InstanceGroupId"]);
        let owner = self
            .clusters
            .iter()
            .find(|cluster| cluster.has_group(group));
        let named = input["ClusterId"].as_str().or(input["ResourceId"].as_str());
        named
            .or(owner.map(|it| it.id.as_str()))
            .unwrap_or_default()
            .to_owned()
    }

    fn operate_on_cluster(
        &mut self,
        operation: &str,
        index: usize,
        input: &Value,
        context: &Context,
    ) -> Result<Value, ApiError> {
        let cluster = &mut self.clusters[index];
        cluster.advance(context);
        match operation {
            "AddInstanceFleet" => self.add_instance_fleet(index, &input["InstanceFleet"], context),
            "ModifyInstanceFleet" => {
                cluster.modify_fleet(&input["InstanceFleet"], &self.controls, context)?;
                Ok(Value::Null)
            }
            "ListInstanceFleets" => {
                let size = self.controls.fleets_per_page.unwrap_or(usize::MAX);
                let fleets = cluster.fleets()?.iter_mut().collect();
                page("InstanceFleets", fleets, size, input, |fleet| {
                    fleet.show(context)
                })
            }
            "DescribeCluster" => Ok(json!({"Cluster": cluster.description()})),
            "GetManagedScalingPolicy" => Ok(match cluster.scaling_policy() {
                Some(policy) => json!({"ManagedScalingPolicy": policy}),
                None => json!({}),
            }),
            "PutManagedScalingPolicy" | "RemoveManagedScalingPolicy" => {
                cluster.set_scaling_policy(input.get("ManagedScalingPolicy"))?;
                Ok(json!({}))
            }
            "TerminateJobFlows" => {
                if cluster.flow.described["TerminationProtected"] == true && !cluster.has_ended() {
                    return Err(ApiError::validation(
                        "Could not shut down one or more job flows since they are termination protected.",
                    ));
                }
                cluster.terminate(Cause::UserRequest, context);
                Ok(Value::Null)
            }
            "ListBootstrapActions" => {
                let actions = cluster.flow.bootstrap_actions.clone();
                page("BootstrapActions", actions, PER_PAGE, input, |it| it)
            }
            "ListSteps" => {
                let steps = cluster.flow.listed_steps(&input["StepStates"]);
                page("Steps", steps, PER_PAGE, input, Value::clone)
            }
            "GetAutoTerminationPolicy" => cluster.flow.operate(operation, input),
            _ if operation.ends_with("InstanceGroups")
                || operation.ends_with("AutoScalingPolicy") =>
            {
                self.operate_on_groups(operation, index, input, context)
            }
            _ => {
                cluster.refuse_if_ended()?;
                let output = cluster.flow.operate(operation, input)?;
                if cluster.flow.ends_when_idle() && cluster.state() == "WAITING" {
                    cluster.terminate(Cause::AllStepsCompleted, context);
                }
                Ok(output)
            }
        }
    }

    fn add_instance_fleet(
        &mut self,
        index: usize,
        config: &Value,
        context: &Context,
    ) -> Result<Value, ApiError> {
        let id = self.new_id("if");
        let mut fleet = Fleet::running(id.clone(), config, &self.controls, context)?;
        fleet.provision(&self.controls, context);
        let cluster = &mut self.clusters[index];
        cluster.add_fleet(fleet)?;
        Ok(json!({"ClusterId": cluster.id, "InstanceFleetId": id, "ClusterArn": cluster.arn()}))
    }

    fn run_job_flow(
        &mut self,
        region: &str,
        input: &Value,
        context: &Context,
    ) -> Result<Value, ApiError> {
        let (id, input) = (self.new_id("j"), &launch::without_blanks(input));
        let mut cluster = self.build_cluster(id, region, input, context)?;
        cluster.start(&self.controls, context);
        let reply = json!({"JobFlowId": cluster.id, "ClusterArn": cluster.arn()});
        self.clusters.push(cluster);
        Ok(reply)
    }

    pub(super) fn build_cluster(
        &mut self,
        id: String,
        region: &str,
        input: &Value,
        context: &Context,
    ) -> Result<Cluster, ApiError> {
        let configs = items(&input["Instances"]["InstanceFleets"]);
        let count = |kind: &str| {
            configs
                .iter()
                .filter(|config| config["InstanceFleetType"] == kind)
                .count()
        };
        if !configs.is_empty()
            && (count("MASTER") != 1 || count("CORE") > 1 || count("TASK") > count("CORE"))
        {
            return Err(ApiError::validation(
                "A cluster has one master fleet and at most one of each other type, and a task fleet needs a core fleet.",
            ));
        }
        let mut fleets = Vec::new();
        for config in configs {
            fleets.push(Fleet::running(
                self.new_id("if"),
                config,
                &self.controls,
                context,
            )?);
        }
        let groups = self.new_groups(&id, items(&input["Instances"]["InstanceGroups"]), context)?;
        let count = |role: &str| groups.iter().filter(|group| group.role == role).count();
        if !groups.is_empty() && (count("MASTER") != 1 || count("CORE") > 1) {
            return Err(ApiError::validation(
                "A cluster has one master group, and at most one core group.",
            ));
        }
        Cluster::waiting(id, region, input, (fleets, groups), context)
    }

    fn list_clusters(
        &mut self,
        region: &str,
        input: &Value,
        context: &Context,
    ) -> Result<Value, ApiError> {
        let states = items(&input["ClusterStates"]);
        let mut newest_first = Vec::new();
        for cluster in self
            .clusters
            .iter_mut()
            .rev()
            .filter(|cluster| cluster.region == region)
        {
            cluster.advance(context);
            if states.is_empty() || states.iter().any(|state| state == cluster.state()) {
                newest_first.push(&*cluster);
            }
        }
        page("Clusters", newest_first, PER_PAGE, input, Cluster::summary)
    }

    fn find_cluster(&self, region: &str, id: &str) -> Result<usize, ApiError> {
        let index = self
            .clusters
            .iter()
            .position(|cluster| cluster.id == id && cluster.region == region);
        index.ok_or_else(|| unknown_cluster(id))
    }

    pub(super) fn new_id(&mut self, prefix: &str) -> String {
        self.ids_given += 1;
        format!("{prefix}-SB{:011}", self.ids_given)
    }
}

/// EMR does not tell another account's cluster from one that never was.
pub fn in_empty_account(operation: &str, input: &Value) -> Result<Value, ApiError> {
    match (operation, input["ClusterId"].as_str()) {
        ("ListClusters", _) => Ok(json!({"Clusters": []})),
        (_, Some(id)) => Err(unknown_cluster(id)),
        _ => Err(ApiError::new(
            "AccessDeniedException",
            "This account of the sandbox can have no clusters.",
        )),
    }
}

fn unknown_cluster(id: &str) -> ApiError {
    ApiError::invalid_request(format!("Cluster id '{id}' is not valid."))
}

fn unknown_job_flow() -> ApiError {
    ApiError::validation("Specified job flow ID not valid")
}

pub fn page<T>(
    member: &str,
    all: Vec<T>,
    size: usize,
    input: &Value,
    show: impl FnMut(T) -> Value,
) -> Result<Value, ApiError> {
    let start: usize = match input["Marker"].as_str() {
        None => 0,
        Some(marker) => marker
            .strip_prefix("after/")
            .and_then(|count| count.parse().ok())
            .ok_or_else(|| ApiError::invalid_request("The marker is not valid."))?,
    };
    let end = start.saturating_add(size);
    let has_more = end < all.len();
    let shown: Vec<Value> = all.into_iter().skip(start).take(size).map(show).collect();
    let mut page = json!({member: shown});
    if has_more {
        page["Marker"] = json!(format!("after/{end}"));
    }
    Ok(page)
}
