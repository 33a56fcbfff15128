//! The provider's project, region and default labels.

use serde_json::json;

use super::{
    ETL, cluster, configured, import_block, live, live_clusters, masks, set_google, stored, within,
};
use crate::harness::{Action, World};

#[test]
fn a_new_cluster_takes_the_providers_region_and_an_existing_one_keeps_its_own() {
    let world = World::new();
    let zoned = |zone: &str| {
        configured(
            "etl",
            &within("gce_cluster_config", &format!("zone = \"{zone}\"")),
        )
    };
    set_google(&world, "");
    world
        .plan_error(&zoned("us-east1-b"))
        .errors()
        .expect(&["No Google Cloud project", "GOOGLE_PROJECT"]);

    world.set_env("GOOGLE_PROJECT", "example.com:data");
    world
        .plan_error(&cluster("etl", ""))
        .errors()
        .expect(&["\"global\"", "zone"]);
    world.apply(&zoned("us-east1-b"));
    assert_eq!(
        stored(&world, "etl", "id"),
        "projects/example.com:data/regions/global/clusters/etl"
    );

    world.set_env("CLOUDSDK_COMPUTE_REGION", "us-east1");
    world.plan(&zoned("us-east1-b")).assert_empty();

    let plan = world.plan(&zoned("us-east1-c"));
    plan.warnings()
        .expect(&["goes to another region", "region = \"global\""]);
    assert_eq!(plan.after(ETL)["region"], "us-east1");
}

#[test]
fn default_labels_lie_under_the_clusters_own_and_change_in_place() {
    let world = World::new();
    let config = cluster("etl", r#"labels = { team = "data" }"#);
    let set_defaults = |labels: &str| {
        set_google(
            &world,
            &format!("project = \"p\"\nregion = \"r\"\ndefault_labels = {{ {labels} }}"),
        )
    };
    set_defaults(r#"team = "platform", env = "test", old = "yes""#);
    let labels = json!({"team": "data", "env": "test", "old": "yes"});
    assert_eq!(
        world.apply(&config).body("clusters.create")["labels"],
        labels
    );
    assert_eq!(stored(&world, "etl", "terraform_labels"), labels);

    set_defaults(r#"env = "live""#);
    assert_eq!(masks(&world.apply(&config), "etl"), ["labels"]);
    let labels = live(&world, "etl")["labels"].clone();
    assert_eq!(
        [&labels["env"], &labels["old"]],
        [&json!("live"), &json!(null)]
    );

    set_defaults(r#"env = "live", team = "data""#);
    let moved = world.try_apply(&cluster("etl", "")).succeeded();
    assert!(moved.writes().is_empty(), "{moved}");

    set_defaults(
        &(0..32)
            .map(|n| format!("key{n} = \"\","))
            .collect::<String>(),
    );
    world
        .plan_error(&config)
        .errors()
        .expect(&["default_labels", "more than 32"]);
}

#[test]
fn settings_known_only_at_apply_do_not_stop_a_create() {
    let world = World::new();
    world.set_env("GOOGLE_PROJECT", "not-this-one");
    let later = "terraform_data.later.output";
    set_google(
        &world,
        &format!("project = {later}\nregion = {later}\ndefault_labels = {{ from = {later} }}"),
    );
    let source = within("resource \"terraform_data\" \"later\"", "input = \"late\"");

    let plan = world.plan(&(source + &cluster("etl", "")));

    assert_eq!(plan.action(ETL), Action::Create);
    assert!(plan.requests().is_empty());
    plan.apply();
    assert_eq!(
        stored(&world, "etl", "id"),
        "projects/late/regions/late/clusters/etl"
    );
}

#[test]
fn an_empty_place_is_the_providers_and_the_cluster_stays_found_when_the_provider_moves() {
    let world = World::new();
    let config = cluster("etl", "project = \"\"\nregion = \"\"");
    world.apply(&config);
    world.forget_state();
    let identity = "identity = { project = \"\", region = \"\", name = \"etl\" }";
    assert!(
        world
            .apply(&(config.clone() + &import_block("etl", identity)))
            .writes()
            .is_empty()
    );

    set_google(&world, "project = \"elsewhere\"\nregion = \"asia-east1\"");
    world.plan(&config).assert_empty();
    world.destroy();

    assert!(live_clusters(&world).is_empty());
}

#[test]
fn the_providers_deletion_policy_holds_for_the_clusters_that_write_none() {
    let world = World::new();
    let config = cluster("etl", "") + &cluster("own", "deletion_policy = \"DELETE\"");
    set_google(
        &world,
        "project = \"p\"\nregion = \"r\"\ndeletion_policy = \"PREVENT\"",
    );
    world.apply(&config);
    let errors = world.plan_error("").errors();
    assert!(
        errors.only().mentions("\"etl\" cannot be destroyed"),
        "{errors:?}"
    );

    set_google(&world, "project = \"p\"\nregion = \"r\"");
    assert!(world.apply(&config).writes().is_empty());
    world.destroy();
    assert!(live_clusters(&world).is_empty());
}
