//! A policy that cannot be read, and one that refuses a change.

use sparkfleet::sandbox::{Fault, Reply, When};

use super::adoption::by_id;
use super::*;

#[test]
fn a_denied_or_unparsable_policy_keeps_state_and_warns() {
    let denied = json!({"error_code": "PERMISSION_DENIED", "message": "No access to the policy"});
    for (reply, reason) in [
        (Reply::json(403, denied), "No access to the policy"),
        (
            Reply::json(200, json!({"definition": "{oops"})),
            "not a JSON object",
        ),
    ] {
        let world = workspace();
        let policy = world.create_policy(json!({
            "custom_tags.unit": {"type": "fixed", "value": "7"},
            "aws_attributes.availability": {"type": "fixed", "value": "ON_DEMAND"},
        }));
        let config = etl(&format!(
            "policy_id = {policy:?}\ncustom_tags = {{ team = \"data\" }}"
        ));
        world.apply(&config);
        let id = world.id("etl");
        world.sandbox.with(|cloud: &mut Databricks, _| {
            let cluster = cloud.clusters.get_mut(&id).unwrap();
            cluster.spec = cluster.effective.clone();
        });
        world
            .sandbox
            .inject(When::path("policies").always(), Fault::Reply(reply));

        let plan = world.plan(&config);
        plan.assert_empty();
        plan.warnings()
            .expect(&["Could not read the policy", reason]);

        world.forget_state();
        let apply = world.apply(&(config.clone() + &by_id("etl", &id)));
        assert_no_writes(&apply);
        assert_no_restart_warning(&apply);

        let edit = world
            .apply(&config.replace("\"data\"", "\"ml\""))
            .body("clusters/edit");
        assert_eq!(edit["custom_tags"], json!({"team": "ml"}));
    }
}

#[test]
fn the_plan_names_each_changed_value_that_the_policy_refuses() {
    let world = workspace();
    let policy = world.create_policy(json!({
        "node_type_id": {"type": "allowlist", "values": ["i3.xlarge", "m5.large"]},
        "autotermination_minutes": {"type": "range", "minValue": 15, "maxValue": 90},
        "num_workers": {"type": "range", "maxValue": 4},
        "spark_conf.spark.speculation": {"type": "forbidden"},
    }));
    let config = |body: &str| etl(&format!("policy_id = {policy:?}\n{body}"));
    world.apply(&config("num_workers = 1"));

    let allowed =
        config("num_workers = 4\nautotermination_minutes = 90").replace("i3.xlarge", "m5.large");
    assert!(
        world
            .plan(&allowed)
            .warnings()
            .only()
            .mentions("will restart")
    );

    let body = "num_workers = 1\nautotermination_minutes = 10\nspark_conf = { \"spark.speculation\" = \"true\" }";
    let plan = world.plan(&config(body).replace("i3.xlarge", "c5.2xlarge"));
    plan.warnings()
        .expect(&["refuses this node_type_id", "m5.large"]);
    plan.warnings()
        .expect(&["refuses this autotermination_minutes", "at least 15"]);
    plan.warnings()
        .expect(&["refuses this spark_conf.spark.speculation", "forbids"]);
    assert_eq!(plan.bodies("policies/clusters/get").len(), 1);

    let resize = world.apply_error(&config("num_workers = 5"));
    resize
        .warnings()
        .expect(&["refuses this num_workers", "at most 4"]);
    resize
        .errors()
        .expect(&["Validation failed for num_workers"]);
}
