//! The creates, updates, deletes and actions that the sweep disturbs.

use std::fmt;

use serde_json::json;
use sparkfleet::sandbox::Sandbox;
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::emr::{Emr, REGION};

use crate::harness::World;
use crate::trials::Kind;

const CREATED_STOPPED: &str = "initial_state = \"stopped\"";

/// One apply, from the body `before` to the body `after`. `None` is no resource.
#[derive(Clone, Copy, PartialEq)]
pub struct Journey {
    pub kind: Kind,
    action: &'static str,
    before: Option<&'static str>,
    after: Option<&'static str>,
    /// Whether Databricks ignores idempotency tokens, as it may.
    pub ignores_tokens: bool,
    /// Whether the EMR cluster has the TASK fleet that a destroy leaves.
    finds_emptied_fleet: bool,
    /// A line that is added to `before`, and one that is added to `after`.
    states: [&'static str; 2],
    /// The verb of an action that the apply invokes.
    pub invokes: Option<&'static str>,
}

/// Each update sends several kinds of write. [`all`] adds journeys for the others.
fn bodies(kind: Kind) -> [&'static str; 2] {
    match kind {
        Kind::Pool => [POOL, CHANGED_POOL],
        Kind::Cluster => [CLUSTER, CHANGED_CLUSTER],
        Kind::Policy => [POLICY, CHANGED_POLICY],
        Kind::Fleet => [FLEET, CHANGED_FLEET],
        Kind::EmrCluster => [EMR_CLUSTER, CHANGED_EMR_CLUSTER],
        Kind::Dataproc => [DATAPROC, CHANGED_DATAPROC],
    }
}

pub fn all() -> Vec<Journey> {
    let usual = |kind| {
        [
            Journey::create(kind),
            Journey::update(kind),
            Journey::delete(kind),
        ]
    };
    let mut journeys: Vec<_> = Kind::ALL.into_iter().flat_map(usual).collect();
    journeys.push(Journey {
        action: "create, tokens ignored",
        ignores_tokens: true,
        ..Journey::create(Kind::Cluster)
    });
    journeys.push(Journey {
        action: "resize",
        after: Some(RESIZED_CLUSTER),
        ..Journey::update(Kind::Cluster)
    });
    journeys.push(Journey {
        action: "swap of versions",
        after: Some(UPGRADED_CLUSTER),
        ..Journey::update(Kind::Cluster)
    });
    journeys.push(Journey {
        action: "create over an emptied fleet",
        finds_emptied_fleet: true,
        ..Journey::create(Kind::Fleet)
    });
    journeys.push(Journey {
        action: "lifecycle, policy and users",
        before: Some(SHARED_DATAPROC),
        after: Some(CHANGED_SHARED_DATAPROC),
        ..Journey::update(Kind::Dataproc)
    });
    journeys.extend(
        [Kind::Cluster, Kind::Dataproc]
            .map(starts_and_stops)
            .concat(),
    );
    journeys
}

fn starts_and_stops(kind: Kind) -> Vec<Journey> {
    const RUNNING: &str = "desired_state = \"running\"";
    const STOPPED: &str = "desired_state = \"stopped\"";

    let (create, edit) = (Journey::create(kind), Journey::update(kind));
    let same = Journey {
        after: edit.before,
        ..edit
    };
    let with = |action, base, states| Journey {
        action,
        states,
        ..base
    };
    let invoke = |action, verb, state| Journey {
        invokes: Some(verb),
        ..with(action, same, [state; 2])
    };
    let mut journeys = vec![
        with("power: create stopped", create, [CREATED_STOPPED; 2]),
        with("power: start", same, [STOPPED, RUNNING]),
        with("power: stop", same, [RUNNING, STOPPED]),
        with("power: edit and start", edit, [STOPPED, RUNNING]),
        with("power: edit and stop", edit, [RUNNING, STOPPED]),
        invoke("power: start action", "start", CREATED_STOPPED),
        invoke("power: stop action", "stop", ""),
    ];
    journeys
        .extend((kind == Kind::Cluster).then(|| invoke("power: restart action", "restart", "")));
    journeys
}

impl Journey {
    pub fn create(kind: Kind) -> Self {
        Self {
            kind,
            action: "create",
            before: None,
            after: Some(bodies(kind)[0]),
            ignores_tokens: false,
            finds_emptied_fleet: false,
            states: [""; 2],
            invokes: None,
        }
    }

    pub fn update(kind: Kind) -> Self {
        let [before, after] = bodies(kind).map(Some);
        Self {
            action: "update",
            before,
            after,
            ..Self::create(kind)
        }
    }

    pub fn delete(kind: Kind) -> Self {
        Self {
            action: "delete",
            after: None,
            ..Self::update(kind)
        }
    }

    /// A config that is applied and destroyed before the journey starts.
    pub fn destroyed_earlier(&self) -> Option<String> {
        self.finds_emptied_fleet
            .then(|| self.resource(CHANGED_FLEET))
    }

    pub fn address(&self) -> String {
        format!("{}.ours", self.kind)
    }

    pub fn before(&self) -> Option<String> {
        let state = self.states[0];
        self.before
            .map(|body| self.resource(&format!("{body}\n{state}")))
    }

    pub fn after(&self) -> String {
        let state = self.states[1];
        let resource = self
            .after
            .map(|body| self.resource(&format!("{body}\n{state}")));
        resource.unwrap_or_default() + &self.action_block().unwrap_or_default()
    }

    pub fn creates_stopped(&self) -> bool {
        self.before.is_none() && self.states[1] == CREATED_STOPPED
    }

    fn action_block(&self) -> Option<String> {
        let (kind, verb) = (self.kind, self.invokes?);
        let argument = match kind {
            Kind::Dataproc => "name",
            _ => "cluster_id",
        };
        Some(format!(
            "action \"{kind}_{verb}\" \"ours\" {{\nprovider = sparkfleet\n\
             config {{ {argument} = {kind}.ours.{argument} }}\n}}\n"
        ))
    }

    /// Makes each apply from now on invoke the journey's action.
    pub fn aim_applies(&self, world: &World) {
        if let Some(verb) = self.invokes {
            let flag = format!("-invoke=action.{}_{verb}.ours", self.kind);
            world.set_env("TF_CLI_ARGS_apply", flag);
        }
    }

    fn resource(&self, body: &str) -> String {
        format!(
            "resource \"{}\" \"ours\" {{\nprovider = sparkfleet\n{body}\n}}\n",
            self.kind
        )
    }

    /// Adds someone else's object, as like ours as the API allows.
    pub fn add_bystander(&self, sandbox: &Sandbox) {
        match self.kind {
            Kind::Pool => {
                let pool = json!({"instance_pool_name": "theirs", "node_type_id": "i3.xlarge"});
                sandbox.databricks("instance-pools/create", pool);
            }
            Kind::Cluster => {
                let namesake = json!({
                    "cluster_name": "etl",
                    "spark_version": "16.4.x-scala2.12",
                    "node_type_id": "i3.xlarge",
                    "num_workers": 9,
                });
                sandbox.databricks("clusters/create", namesake);
                sandbox.with(|workspace: &mut Databricks, _| {
                    workspace.quirks.ignores_idempotency_token = self.ignores_tokens;
                });
            }
            Kind::Policy => {
                let policy = json!({"name": "theirs", "definition": "{}"});
                sandbox.databricks("policies/clusters/create", policy);
            }
            // The cluster has its MASTER and CORE fleets.
            Kind::Fleet => {}
            Kind::EmrCluster => sandbox.with(|emr: &mut Emr, context| {
                let master = json!({"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1});
                let instances = json!({"InstanceGroups": [master], "KeepJobFlowAliveWhenNoSteps": true});
                let namesake = json!({"Name": "etl", "Instances": instances});
                emr.call("RunJobFlow", REGION, &namesake, context).unwrap();
            }),
            Kind::Dataproc => sandbox.with(|dataproc: &mut Dataproc, context| {
                let cluster = json!({"clusterName": "theirs", "config": {}});
                dataproc.create(&cluster, context).unwrap();
            }),
        }
    }
}

impl fmt::Display for Journey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.action)
    }
}

const POOL: &str = r#"
    instance_pool_name                    = "warm"
    node_type_id                          = "i3.xlarge"
    idle_instance_autotermination_minutes = 15
    custom_tags                           = { team = "data" }
"#;

const POLICY: &str = r#"
    name       = "small"
    definition = jsonencode({ num_workers = { type = "range", maxValue = 4 } })
"#;

const CHANGED_POLICY: &str = r#"
    name                  = "smaller"
    definition            = jsonencode({ num_workers = { type = "range", maxValue = 2 } })
    max_clusters_per_user = 1
    libraries { jar = "/Volumes/main/libs/a.jar" }
"#;

const CHANGED_POOL: &str = r#"
    instance_pool_name                    = "warmer"
    node_type_id                          = "i3.xlarge"
    idle_instance_autotermination_minutes = 30
    min_idle_instances                    = 2
    custom_tags                           = { owner = "ops" }
"#;

const CLUSTER: &str = r#"
    cluster_name  = "etl"
    spark_version = "16.4.x-scala2.12"
    node_type_id  = "i3.xlarge"
    num_workers   = 2
    is_pinned     = true
    library { jar = "/Volumes/main/libs/app-1.jar" }
"#;

const CHANGED_CLUSTER: &str = r#"
    cluster_name  = "etl"
    spark_version = "16.4.x-scala2.12"
    node_type_id  = "i3.xlarge"
    num_workers   = 3
    spark_conf    = { "spark.speculation" = "true" }
    library { jar = "/Volumes/main/libs/new.jar" }
"#;

const RESIZED_CLUSTER: &str = r#"
    cluster_name  = "etl"
    spark_version = "16.4.x-scala2.12"
    node_type_id  = "i3.xlarge"
    num_workers   = 4
    is_pinned     = true
    library { jar = "/Volumes/main/libs/app-1.jar" }
"#;

const UPGRADED_CLUSTER: &str = r#"
    cluster_name  = "etl"
    spark_version = "16.4.x-scala2.12"
    node_type_id  = "i3.xlarge"
    num_workers   = 2
    is_pinned     = true
    library { jar = "/Volumes/main/libs/app-2.jar" }
"#;

const FLEET: &str = r#"
    cluster_id           = "j-SANDBOX"
    name                 = "spot"
    target_spot_capacity = 2
    instance_type_configs { instance_type = "m5.xlarge" }
"#;

const CHANGED_FLEET: &str = r#"
    cluster_id           = "j-SANDBOX"
    name                 = "spot"
    target_spot_capacity = 4
    instance_type_configs { instance_type = "m6g.xlarge" }
    instance_type_configs {
      instance_type = "m5.xlarge"
      configurations {
        classification           = "spark-defaults"
        configuration_properties = { "spark.speculation" = "true" }
      }
    }
"#;

const EMR_CLUSTER: &str = r#"
    name          = "etl"
    release_label = "emr-7.5.0"
    service_role  = "EMR_DefaultRole"
    tags          = { team = "data" }
    master_instance_group { instance_type = "m5.xlarge" }
    core_instance_group { instance_type = "m5.xlarge" }
"#;

/// In EMR's spelling, which is that of state when a refresh is first to see the change.
const CHANGED_EMR_CLUSTER: &str = r#"
    name                = "etl"
    release_label       = "emr-7.5.0"
    service_role        = "EMR_DefaultRole"
    tags                = { owner = "ops" }
    configurations_json = jsonencode([{ Classification = "spark-defaults", Properties = { a = "1" } }])
    auto_termination_policy { idle_timeout = 600 }
    master_instance_group { instance_type = "m5.xlarge" }
    core_instance_group {
      instance_type  = "m5.xlarge"
      instance_count = 3
    }
"#;

const DATAPROC: &str = r#"
    name   = "etl"
    labels = { team = "data" }
    cluster_config {
      worker_config { num_instances = 2 }
    }
"#;

const CHANGED_DATAPROC: &str = r#"
    name   = "etl"
    labels = { owner = "ops" }
    cluster_config {
      worker_config { num_instances = 4 }
    }
"#;

const SHARED_DATAPROC: &str = r#"
    name = "etl"
    cluster_config {
      software_config {
        override_properties = { "dataproc:dataproc.dynamic.multi.tenancy.enabled" = "true" }
      }
      security_config {
        identity_config { user_service_account_mapping = { "a@example.com" = "one" } }
      }
    }
"#;

/// In Dataproc's spellings, which are those of state when a refresh is first to see the change.
const CHANGED_SHARED_DATAPROC: &str = r#"
    name = "etl"
    cluster_config {
      software_config {
        override_properties = { "dataproc:dataproc.dynamic.multi.tenancy.enabled" = "true" }
      }
      security_config {
        identity_config { user_service_account_mapping = { "a@example.com" = "other" } }
      }
      lifecycle_config { idle_delete_ttl = "3600s" }
      autoscaling_config {
        policy_uri = "projects/sandbox-project/regions/us-central1/autoscalingPolicies/busy"
      }
    }
"#;
