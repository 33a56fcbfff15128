//! `takeover_sends`.

use super::*;
use crate::harness::{Action, Cli};

/// A cluster of two workers in the official provider's state. Its first plan tidies that state.
fn taken_over(cli: Cli) -> World {
    let world = World::with_cli(cli);
    let mut settings = json!({
        "cluster_name": "etl",
        "spark_version": "16.4.x-scala2.12",
        "node_type_id": "m5.large",
        "num_workers": 2,
        "autotermination_minutes": 60,
    });
    let created = world
        .sandbox
        .databricks("clusters/create", settings.clone());
    settings["id"] = created["cluster_id"].clone();
    settings["cluster_id"] = created["cluster_id"].clone();
    world.seed_state(json!([{
        "mode": "managed",
        "type": "databricks_cluster",
        "name": "it",
        "provider": "provider[\"terraform.local/local/sparkfleet\"]",
        "instances": [{"schema_version": 4, "attributes": settings}],
    }]));
    world
}

fn of_size(size: &str) -> String {
    cluster(&format!("num_workers = {size}\naws_attributes {{}}"))
}

#[test]
fn the_first_update_after_a_takeover_names_what_it_sends() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = taken_over(cli);
        world.plan(&cluster("num_workers = 2")).assert_empty();
        let growth = world.plan(&of_size("3"));
        let tidying = world.plan(&of_size("2"));

        assert_eq!(
            growth.after(CLUSTER)["takeover_sends"],
            json!(["num_workers"])
        );
        assert_eq!(tidying.action(CLUSTER), Action::Update);
        assert!(tidying.text().contains("= []"), "{}", tidying.text());
        assert!(tidying.apply().writes().is_empty());

        world.apply(&of_size("3"));
        assert_eq!(
            world.state().attributes(CLUSTER)["takeover_sends"],
            json!([])
        );
    }
}

#[test]
fn it_is_unknown_while_the_config_is() {
    for (size, sends) in [("2", json!([])), ("3", json!(["num_workers"]))] {
        let world = taken_over(Cli::Terraform);

        let plan = world.plan(&(unknown("size", size) + &of_size("terraform_data.size.output")));

        assert_eq!(plan.unknown(CLUSTER)["takeover_sends"], true);
        assert_eq!(plan.apply().writes().len(), usize::from(size == "3"));
        assert_eq!(world.state().attributes(CLUSTER)["takeover_sends"], sends);
    }
}
