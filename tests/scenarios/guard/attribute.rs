//! The computed `disruption`.

use serde_json::json;

use super::*;
use crate::harness::{Action, Cli};

const RECONFIGURED: &str =
    "configurations {\nclassification = \"spark-defaults\"\nproperties = { a = \"b\" }\n}";

#[test]
fn each_update_says_what_it_does_and_keeps_that_until_the_next() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        let plan = world.plan(&(sized("4", "") + &pool("")));
        assert_eq!(disruptions(&plan, [CLUSTER]), [Value::Null]);
        plan.apply();
        assert_eq!(world.state().attributes(POOL)["disruption"], "none");

        let plan = world.plan(&(sized("3", "") + &pool("max_capacity = 3")));
        assert_eq!(disruptions(&plan, WITH_WORKERS), ["shrink"; 3]);
        assert_eq!(disruptions(&plan, [POOL]), ["none"]);
        plan.apply();
        assert_eq!(world.state().attributes(FLEET)["disruption"], "shrink");

        let plan = world.plan(&sized("5", ""));
        assert_eq!(disruptions(&plan, WITH_WORKERS), ["none"; 3]);
    }
}

#[test]
fn the_worst_change_counts() {
    let world = World::new();
    world.apply(
        &(cluster("num_workers = 4")
            + &fleet("target_spot_capacity = 4", "")
            + &dataproc("4", "2", "")),
    );

    // One group falls while the other rises.
    let traded = cluster("autoscale {\nmin_workers = 1\nmax_workers = 3\n}")
        + &fleet(
            "target_spot_capacity = 3\ntarget_on_demand_capacity = 9",
            "",
        )
        + &dataproc("9", "1", "");
    assert_eq!(
        disruptions(&world.plan(&traded), WITH_WORKERS),
        ["shrink"; 3]
    );

    let edited = cluster("num_workers = 1\nspark_conf = { a = \"b\" }")
        + &fleet("target_spot_capacity = 1", RECONFIGURED)
        + &dataproc("4", "2", "labels = { team = \"data\" }");
    let plan = world.plan(&edited);
    assert_eq!(
        disruptions(&plan, WITH_WORKERS),
        ["restart", "restart", "none"]
    );
    plan.apply();
}

#[test]
fn undoing_a_resize_by_hand_is_a_shrink_and_a_refresh_changes_nothing() {
    let world = World::new();
    world.apply(&sized("3", ""));
    resize_by_hand(&world, 6);

    let plan = world.plan(&sized("3", ""));

    assert_eq!(disruptions(&plan, WITH_WORKERS), ["shrink"; 3]);
    for address in WITH_WORKERS {
        assert_eq!(plan.before(address)["disruption"], "none");
    }
}

#[test]
fn no_change_disrupts_a_stopped_cluster() {
    let world = World::new();
    world.apply(&cluster("num_workers = 4"));
    by_hand(&world, "clusters/delete", json!({}));

    let edited = cluster("num_workers = 1\nspark_conf = { a = \"b\" }\nmax_disruption = \"none\"");

    let plan = world.plan(&edited);
    assert_eq!(disruptions(&plan, [CLUSTER]), ["none"]);
    assert_eq!(plan.apply().write_operations(), ["clusters/edit"]);
}

#[test]
fn it_is_unknown_only_while_a_value_that_decides_it_is() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        world.apply(&sized("4", ""));

        let plan = world.plan(&(unknown("same", "4") + &sized("terraform_data.same.output", "")));
        assert!(disruptions(&plan, WITH_WORKERS).iter().all(Value::is_null));
        assert_eq!(plan.apply().write_operations(), [""; 0]);

        let restarted = "num_workers = terraform_data.fewer.output\nspark_conf = { a = \"b\" }";
        let labelled = dataproc("4", "0", "labels = { n = terraform_data.fewer.output }");
        let plan = world.plan(&(unknown("fewer", "2") + &cluster(restarted) + &labelled));
        assert_eq!(disruptions(&plan, [CLUSTER, DATAPROC]), ["restart", "none"]);
        plan.apply();

        // If this turns out to be no update, `restart` stays.
        let pinned =
            "num_workers = 2\nspark_conf = { a = \"b\" }\nis_pinned = terraform_data.no.output";
        let plan = world.plan(&(unknown("no", "null") + &cluster(pinned)));
        plan.apply();
        assert_eq!(world.state().attributes(CLUSTER)["disruption"], "restart");
    }
}

#[test]
fn an_unknown_size_is_not_sure_to_be_left_to_the_policy() {
    let world = World::new();
    let policy = json!({"name": "open", "definition": "{}"});
    let id = &world.sandbox.databricks("policies/clusters/create", policy)["policy_id"];
    let with = |size: &str| {
        cluster(&format!(
            "policy_id = {id}\napply_policy_default_values = true\n{size}"
        ))
    };
    world.apply(&with("autoscale {\nmin_workers = 1\nmax_workers = 4\n}"));

    let plan =
        world.plan(&(unknown("size", "6") + &with("num_workers = terraform_data.size.output")));

    assert_eq!(disruptions(&plan, [CLUSTER]), [Value::Null]);
    assert_eq!(plan.apply().write_operations(), ["clusters/resize"]);
}

#[test]
fn a_replacement_does_not_pass_for_harmless() {
    let world = World::new();
    world.apply(&pool(""));

    let plan = world.plan(&pool("").replace("m5.large", "i3.xlarge"));

    assert_eq!(plan.action(POOL), Action::Replace);
    assert_eq!(disruptions(&plan, [POOL]), [Value::Null]);
}

#[test]
fn it_cannot_be_written() {
    let refused = World::new().validate(&pool("disruption = \"none\""));
    refused
        .errors()
        .expect(&["disruption", "write max_disruption"]);
}
