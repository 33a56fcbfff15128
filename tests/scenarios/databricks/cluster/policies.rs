//! A policy that cannot be read.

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
