//! A change to a runtime or a node type that the workspace does not list.

use serde_json::json;
use sparkfleet::sandbox::{Fault, Reply, When};

use crate::harness::{Step, World};

const RUNTIMES: &str = "clusters/spark-versions";

fn config(runtime: &str, node_type: &str) -> String {
    format!(
        "resource \"databricks_cluster\" \"etl\" {{
           provider      = sparkfleet
           count         = 3
           cluster_name  = \"etl-${{count.index}}\"
           spark_version = {runtime:?}
           node_type_id  = \"i3.xlarge\"
           num_workers   = 1
         }}
         resource \"databricks_instance_pool\" \"warm\" {{
           provider                              = sparkfleet
           instance_pool_name                    = \"warm\"
           node_type_id                          = {node_type:?}
           preloaded_spark_versions              = [{runtime:?}]
           idle_instance_autotermination_minutes = 5
         }}"
    )
}

fn unlisted(plan: &Step) -> usize {
    let warnings = plan.warnings();
    warnings
        .iter()
        .filter(|it| it.mentions("does not list"))
        .count()
}

#[test]
fn the_plan_warns_of_a_typo_before_it_restarts_anything() {
    let world = World::new();
    world.apply(&config("15.4.x-scala2.12", "i3.xlarge"));
    let typos = config("16.4-scala2.12", "huge");

    let plan = world.plan(&typos);

    let warnings = plan.warnings();
    warnings.expect(&["spark_version", "Did you mean \"16.4.x-scala2.12\"?"]);
    warnings.expect(&["the node type \"huge\"", "Check the spelling"]);
    assert_eq!(unlisted(&plan), 5, "{}", *plan);
    assert_eq!(plan.bodies(RUNTIMES).len(), 2, "one list for each type");

    for runtime in ["16.4.x-scala2.12", "auto:latest-lts"] {
        assert_eq!(unlisted(&world.plan(&config(runtime, "m5.large"))), 0);
    }
    let denied = Reply::json(403, json!({"error_code": "PERMISSION_DENIED"}));
    world
        .sandbox
        .inject(When::operation(RUNTIMES).always(), Fault::Reply(denied));
    assert_eq!(unlisted(&world.plan(&typos)), 1);
}
