//! What a cluster runs: bootstrap actions and steps.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Cost, rule};

const ACTIONS: &[&str] = &[
    "CONTINUE",
    "CANCEL_AND_WAIT",
    "TERMINATE_CLUSTER",
    "TERMINATE_JOB_FLOW",
];

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BootstrapAction {
    /// A name for people.
    #[schemars(transform = rule().length(1, 256))]
    pub name: String,

    /// Where the script is, such as `s3://bucket/setup.sh`.
    #[schemars(transform = rule().api("ScriptPath"))]
    pub path: String,

    /// The script's arguments.
    pub args: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// A name for people.
    #[schemars(transform = rule().cost(Cost::Replace).length(1, 256))]
    pub name: String,

    /// What becomes of the cluster and the later steps if this one fails.
    #[schemars(transform = rule().cost(Cost::Replace).one_of(ACTIONS))]
    pub action_on_failure: String,

    /// What the step runs.
    #[schemars(transform = rule().cost(Cost::Replace))]
    pub hadoop_jar_step: JarStep,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JarStep {
    /// The JAR to run. `command-runner.jar` runs `args` as a command.
    pub jar: String,

    /// The class to run, if the JAR's manifest names none.
    #[schemars(transform = rule().unset_as(""))]
    pub main_class: Option<String>,

    /// The program's arguments.
    pub args: Option<Vec<String>>,

    /// Java system properties.
    pub properties: Option<BTreeMap<String, String>>,
}
