//! Secondary workers, whose terms Dataproc chooses and, while there are none, does not show.

use serde_json::json;

use super::{
    ETL, SECONDARY, address, by_name, cluster, configured, create_outside, live, masks, within,
};
use crate::harness::{Action, World};

const TIERS: &str = "instance_flexibility_policy {\ninstance_selection_list {\nmachine_types = [\"e2-standard-8\"]\n}\n}";

fn secondaries(name: &str, count: i64, terms: &str) -> String {
    configured(
        name,
        &within(
            "preemptible_worker_config",
            &format!("num_instances = {count}\n{terms}"),
        ),
    )
}

fn terms(kind: &str) -> String {
    format!("preemptibility = \"{kind}\"\n")
}

#[test]
fn a_cluster_imports_under_the_body_that_left_its_terms_to_dataproc() {
    let world = World::new();
    let config = secondaries("unset", 3, TIERS)
        + &secondaries(
            "unspecified",
            3,
            &(terms("PREEMPTIBILITY_UNSPECIFIED") + TIERS),
        )
        + &secondaries(
            "typed",
            3,
            &format!("machine_type = \"e2-standard-8\"\n{TIERS}"),
        );
    let create = world.apply(&config);
    assert!(create.warnings().is_empty(), "{create}");
    assert_eq!(
        live(&world, "unset")["config"]["secondaryWorkerConfig"]["preemptibility"],
        "SPOT"
    );
    world.forget_state();

    let imports = ["unset", "unspecified", "typed"].map(by_name).concat();
    assert!(world.apply(&(config + &imports)).writes().is_empty());
}

#[test]
fn terms_are_judged_against_what_the_empty_group_was_made_with() {
    let world = World::new();
    world.apply(&(cluster("plain", "") + &secondaries("spot", 2, &terms("SPOT"))));
    let emptied = world.apply(&(cluster("plain", "") + &cluster("spot", "")));
    assert_eq!(masks(&emptied, "spot"), [SECONDARY]);

    for (kind, expected) in [
        ("PREEMPTIBLE", [Action::Update, Action::Replace]),
        ("SPOT", [Action::Replace, Action::Update]),
    ] {
        let names = ["plain", "spot"];
        let plan = world.plan(
            &names
                .map(|name| secondaries(name, 2, &terms(kind)))
                .concat(),
        );
        assert_eq!(
            names.map(|name| plan.action(&address(name))),
            expected,
            "{kind}"
        );
    }
}

#[test]
fn new_standard_workers_never_start_as_preemptible_after_an_import() {
    for applies_first in [false, true] {
        let world = World::new();
        create_outside(&world, json!({"clusterName": "etl"}));
        if applies_first {
            world.apply(&(cluster("etl", "") + &by_name("etl")));
        }

        let apply =
            world.apply(&(secondaries("etl", 2, &terms("NON_PREEMPTIBLE")) + &by_name("etl")));

        assert_eq!(apply.actions()[ETL], Action::Replace);
        assert_eq!(
            apply.write_operations(),
            ["clusters.delete", "clusters.create"]
        );
        let group = &live(&world, "etl")["config"]["secondaryWorkerConfig"];
        assert_eq!(
            [&group["preemptibility"], &group["numInstances"]],
            [&json!("NON_PREEMPTIBLE"), &json!(2)]
        );
    }
}
