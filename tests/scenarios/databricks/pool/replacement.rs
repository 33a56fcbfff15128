//! Only a written value replaces a pool.

use super::adoption::import_block;
use super::*;
use crate::harness::Action;

#[test]
fn our_defaults_do_not_replace_an_imported_pool_even_through_edits() {
    let world = World::new();
    let settings = json!({"enable_elastic_disk": false, "aws_attributes": {"availability": "ON_DEMAND", "spot_bid_price_percent": 60}});
    let id = create_outside(&world, "warm", settings);

    let apply = world.apply(&(pool("") + &import_block("warm", &format!("id = {id:?}"))));
    assert_eq!(apply.write_operations(), [""; 0]);

    let apply = world.apply(&pool("max_capacity = 4\naws_attributes {}"));
    assert_eq!(apply.write_operations(), ["instance-pools/edit"]);
    assert_eq!(world.state().attributes(WARM)["enable_elastic_disk"], false);
    assert_eq!(
        world.plan(&pool("enable_elastic_disk = true")).action(WARM),
        Action::Replace
    );
}

#[test]
fn removing_a_written_value_goes_back_to_the_default() {
    let world = World::new();
    world.apply(
        &(named("disk", "enable_elastic_disk = false")
            + &named("market", "aws_attributes { availability = \"ON_DEMAND\" }")),
    );

    let apply = world.apply(&(named("disk", "") + &named("market", "")));

    assert_eq!(apply.bodies("instance-pools/create").len(), 2);
    for pool in pools(&world) {
        assert_eq!(pool["enable_elastic_disk"], true);
        assert_eq!(pool["aws_attributes"]["availability"], "SPOT");
    }
}

#[test]
fn an_unwritten_value_that_moves_and_a_bid_without_effect_change_nothing() {
    let world = world_on(Flavour::Azure);
    let config = |bid: f64| {
        named("omitted", "")
            + &named("spot", "azure_attributes { availability = \"SPOT_AZURE\" }")
            + &named(
                "bidding",
                &format!("azure_attributes {{ spot_bid_max_price = {bid} }}"),
            )
    };
    world.apply(&config(0.5));
    for name in ["omitted", "spot", "bidding"] {
        change_outside(&world, &world.state().id(&address(name)), |pool| {
            pool["azure_attributes"]["spot_bid_max_price"] = 80.into();
            pool["disk_spec"] = json!({"disk_count": 1});
        });
    }

    world.plan(&config(0.5)).assert_empty();
    assert_eq!(world.apply(&config(0.7)).write_operations(), [""; 0]);
}

#[test]
fn a_fleet_that_replies_do_not_show_is_edited_in_place_and_replaced_if_it_changes() {
    let world = World::new();
    world.apply(&bare("warm", FLEET));
    assert_eq!(pools(&world)[0].get("instance_pool_fleet_attributes"), None);

    let capped = bare("warm", &format!("{FLEET}max_capacity = 9"));
    assert_eq!(
        world.apply(&capped).write_operations(),
        ["instance-pools/edit"]
    );
    assert_eq!(
        world
            .plan(&capped.replace("m5.xlarge", "m6i.xlarge"))
            .action(WARM),
        Action::Replace
    );
}

#[test]
fn a_replacement_names_the_running_clusters_on_the_pool() {
    let world = World::new();
    world.apply(&(pool("") + &named("idle", "")));
    let create = |name: &str| {
        let cluster = json!({"cluster_name": name, "spark_version": "16.4.x-scala2.12", "num_workers": 1, "instance_pool_id": world.state().id(WARM)});
        world.sandbox.databricks("clusters/create", cluster)
    };
    create("nightly");
    world
        .sandbox
        .databricks("clusters/delete", create("stopped"));
    let runtime = "preloaded_spark_versions = [\"15.4.x-scala2.12\"]";

    let warnings = world
        .plan(&(pool(runtime) + &named("idle", runtime)))
        .warnings();

    warnings.expect(&[WARM, "nightly", "create_before_destroy"]);
    assert!(!warnings.only().mentions("stopped"));
}

#[test]
fn an_edit_repeats_a_setting_that_only_a_later_api_has() {
    let world = World::new();
    world.apply(&pool(""));
    world
        .sandbox
        .with(|cloud: &mut Databricks, _| cloud.quirks.newer_fields.insert("warm_hours".into()));
    change_outside(&world, &world.state().id(WARM), |pool| {
        pool["warm_hours"] = "8-18".into();
        pool["health_score"] = 9.into();
    });

    let apply = world.apply(&pool("max_capacity = 4"));

    assert_eq!(pools(&world)[0]["warm_hours"], "8-18");
    apply.warnings().expect(&["leaves out health_score"]);
}
