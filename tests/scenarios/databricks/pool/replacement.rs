//! Only a written value replaces a pool.

use super::adoption::import_block;
use super::*;
use crate::harness::{Action, Cli};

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
fn a_value_that_leaves_the_config_stays_and_a_later_replacement_names_it() {
    let world = World::new();
    let id = create_outside(&world, "ignored", json!({"enable_elastic_disk": false}));
    let ignoring = "max_capacity = 4\nlifecycle { ignore_changes = [enable_elastic_disk] }";
    let market = "aws_attributes {\navailability = \"ON_DEMAND\"\nzone_id = \"us-east-1a\"\n}";
    world.apply(
        &(named("disk", "enable_elastic_disk = false")
            + &named("market", market)
            + &named("ignored", ignoring)
            + &import_block("ignored", &format!("id = {id:?}"))),
    );
    let config = |body: &str| {
        named("disk", body)
            + &named("market", body)
            + &named("ignored", &format!("max_capacity = 4\n{body}"))
    };

    assert_eq!(world.apply(&config("")).write_operations(), [""; 0]);

    let plan = world.plan(&config("preloaded_spark_versions = [\"15.4.x-scala2.12\"]"));
    let lost = |name| plan.warnings().about(&address(name));
    lost("market").expect(&["does not: aws_attributes.availability, aws_attributes.zone_id."]);
    lost("ignored").expect(&["does not: aws_attributes.zone_id."]);
    assert!(!lost("disk").iter().any(|it| it.mentions("loses settings")));
    assert_eq!(plan.after(&address("disk"))["enable_elastic_disk"], true);
}

#[test]
fn the_first_block_of_an_imported_fleet_replaces_nothing_even_after_an_edit() {
    let world = World::new();
    world.apply(&bare("warm", FLEET));
    let import = import_block("warm", &format!("id = {:?}", world.state().id(WARM)));
    world.forget_state();
    let (without_block, _) = FLEET.split_once("instance_pool_fleet_attributes").unwrap();
    world.apply(&(bare("warm", &format!("{without_block}max_capacity = 9")) + &import));

    let config = bare("warm", &format!("{FLEET}max_capacity = 9"));
    let apply = world.apply(&config);

    assert_eq!(apply.write_operations(), [""; 0]);
    apply
        .warnings()
        .expect(&["fleet_attributes is taken on trust"]);
    let plan = world.plan(&config.replace("m5.xlarge", "m6i.xlarge"));
    assert_eq!(plan.action(WARM), Action::Replace);
}

#[test]
fn generated_config_rebuilds_a_pool_in_its_zone_once_it_has_no_id() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        let zone = json!({"aws_attributes": {"zone_id": "us-east-1a"}});
        let import = import_block(
            "warm",
            &format!("id = {:?}", create_outside(&world, "warm", zone)),
        );
        world.plan_with(&import, &["-generate-config-out=generated.tf"]);
        assert_eq!(world.apply(&import).actions(), [].into());
        let larger = world
            .read("generated.tf")
            .replace("i3.xlarge", "i3.2xlarge");

        world.write("generated.tf", &larger);
        if cli == Cli::Tofu {
            let errors = world.plan_error("").errors();
            errors.expect(&[
                "node_type_id replaces the pool",
                "Delete the instance_pool_id line",
            ]);
        }
        let lines = larger
            .lines()
            .filter(|line| !line.contains("instance_pool_id"));
        world.write("generated.tf", lines.collect::<Vec<_>>().join("\n"));
        let create = world.apply("").body("instance-pools/create");

        assert_eq!(create["aws_attributes"]["zone_id"], "us-east-1a");
    }
}

#[test]
fn a_pool_with_a_written_id_can_be_destroyed_even_with_a_replacement_pending() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        let imported = |name: &str| {
            let id = create_outside(&world, name, json!({}));
            let config = named(name, &format!("instance_pool_id = {id:?}"));
            world.import(&config, &address(name), &id);
            config
        };
        imported("unchanged");
        world.destroy();

        world.write(
            "main.tf",
            imported("changed").replace("i3.xlarge", "i3.2xlarge"),
        );
        let errors = world.try_destroy().failed().errors();
        errors.expect(&["Delete the instance_pool_id line", "destroy -refresh=false"]);
        world
            .run(&["destroy", "-auto-approve", "-refresh=false"])
            .succeeded();
        assert_eq!(pools(&world), [Value::Null; 0]);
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
