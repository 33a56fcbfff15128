//! Create, change, drift and destroy.

use super::*;
use crate::harness::{Action, Cli};

#[test]
fn a_pool_is_created_changed_replaced_and_destroyed_under_every_cli() {
    for cli in Cli::ALL {
        let world = World::with_cli(cli);
        world.apply(&pool(""));
        let id = world.state().id(WARM);
        assert_eq!(world.state().attributes(WARM)["instance_pool_id"], id);

        let plan = world.plan(&pool("max_capacity = 5"));
        assert_eq!(plan.action(WARM), Action::Update);
        assert_eq!(plan.after(WARM)["id"], id);
        assert_eq!(plan.apply().write_operations(), ["instance-pools/edit"]);

        let plan = world.plan(&pool("aws_attributes { availability = \"ON_DEMAND\" }"));
        assert_eq!(plan.replace_paths(WARM), ["aws_attributes"]);
        assert_eq!(
            plan.apply().write_operations(),
            ["instance-pools/delete", "instance-pools/create"]
        );

        world.destroy();
        assert_eq!(pools(&world), [] as [Value; 0]);
    }
}

#[test]
fn every_field_reaches_the_request() {
    let world = World::new();
    let apply = world.apply(&(pool(EVERY_AWS_FIELD) + &bare("fleet", FLEET)));
    let mut bodies = apply.bodies("instance-pools/create");
    bodies.sort_by_key(|body| body["instance_pool_name"].to_string());
    let fleet = json!({
        "instance_pool_name": "fleet",
        "idle_instance_autotermination_minutes": 0,
        "enable_elastic_disk": true,
        "instance_pool_fleet_attributes": {
            "fleet_on_demand_option": {"allocation_strategy": "LOWEST_PRICE"},
            "fleet_spot_option": {"allocation_strategy": "LOWEST_PRICE", "instance_pools_to_use_count": 2},
            "launch_template_overrides": [
                {"availability_zone": "us-east-1a", "instance_type": "m5.xlarge"},
                {"availability_zone": "us-east-1b", "instance_type": "m5.xlarge"},
            ],
        },
    });
    let warm = json!({
        "instance_pool_name": "warm",
        "node_type_id": "i3.xlarge",
        "idle_instance_autotermination_minutes": 15,
        "min_idle_instances": 1,
        "max_capacity": 20,
        "enable_elastic_disk": false,
        "custom_tags": {"team": "data"},
        "preloaded_spark_versions": ["16.4.x-scala2.12"],
        "node_type_flexibility": {"alternate_node_type_ids": ["i3.2xlarge", "i4i.xlarge"]},
        "aws_attributes": {
            "availability": "ON_DEMAND",
            "zone_id": "us-east-1a",
            "spot_bid_price_percent": 80,
            "instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/spark",
        },
        "disk_spec": {"disk_count": 2, "disk_size": 100, "disk_type": {"ebs_volume_type": "GENERAL_PURPOSE_SSD"}},
        "preloaded_docker_images": [
            {"url": "registry.example.com/public:1"},
            {"url": "registry.example.com/private:1", "basic_auth": {"username": "robot", "password": "correct-horse"}},
        ],
    });
    assert_eq!(bodies, [fleet, warm]);

    let renamed = world.apply(
        &(pool(EVERY_AWS_FIELD) + &bare("fleet", &FLEET.replace("\"fleet\"", "\"armada\""))),
    );
    assert_eq!(
        renamed.body("instance-pools/edit")["instance_pool_name"],
        "armada"
    );
}

#[test]
fn each_fixed_field_replaces_the_pool_and_is_blamed() {
    let edits = [
        ("\"i3.xlarge\"", "\"i3.2xlarge\"", "node_type_id"),
        (
            "elastic_disk = false",
            "elastic_disk = true",
            "enable_elastic_disk",
        ),
        ("16.4.x", "15.4.x", "preloaded_spark_versions"),
        (
            "i4i.xlarge",
            "i4i.large",
            "node_type_flexibility.0.alternate_node_type_ids",
        ),
        ("ON_DEMAND", "SPOT", "aws_attributes.0.availability"),
        ("us-east-1a", "us-east-1c", "aws_attributes.0.zone_id"),
        (
            "percent = 80",
            "percent = 90",
            "aws_attributes.0.spot_bid_price_percent",
        ),
        (
            "profile/spark",
            "profile/other",
            "aws_attributes.0.instance_profile_arn",
        ),
        ("disk_count = 2", "disk_count = 0", "disk_spec.0.disk_count"),
        ("public:1", "public:2", "preloaded_docker_image"),
        (
            "correct-horse",
            "battery-staple",
            "preloaded_docker_image.1.basic_auth.0.password",
        ),
    ];
    let original = |index: usize| {
        // A bid has an effect only on a Spot pool.
        let market = if edits[index].2.contains("bid") {
            "SPOT"
        } else {
            "ON_DEMAND"
        };
        named(
            &format!("p{index}"),
            &EVERY_AWS_FIELD.replace("ON_DEMAND", market),
        )
    };
    let world = World::new();
    world.apply(&(0..edits.len()).map(original).collect::<String>());

    let edited = edits
        .iter()
        .enumerate()
        .map(|(index, (old, new, _))| original(index).replace(old, new));
    let plan = world.plan(&edited.collect::<String>());
    for (index, (.., blamed)) in edits.iter().enumerate() {
        assert_eq!(
            plan.replace_paths(&address(&format!("p{index}"))),
            [*blamed]
        );
    }
}

#[test]
fn an_edit_keeps_what_stays_and_resets_what_is_removed() {
    let world = World::new();
    world.apply(&pool(
        "min_idle_instances = 2\nmax_capacity = 9\ncustom_tags = { a = \"1\", b = \"2\" }",
    ));
    let id = world.state().id(WARM);
    change_outside(&world, &id, |pool| {
        pool["remote_disk_throughput"] = json!(200)
    });

    let apply = world.apply(&pool(
        "min_idle_instances = 2\ncustom_tags = { a = \"1\", b = null }",
    ));
    let edit = json!({
        "instance_pool_id": id,
        "instance_pool_name": "warm",
        "node_type_id": "i3.xlarge",
        "idle_instance_autotermination_minutes": 15,
        "min_idle_instances": 2,
        "custom_tags": {"a": "1"},
        "remote_disk_throughput": 200,
    });
    assert_eq!(apply.body("instance-pools/edit"), edit);
    assert_eq!(pools(&world)[0]["max_capacity"], Value::Null);
}

#[test]
fn removing_the_last_tag_replaces_the_pool_and_says_why() {
    let world = World::new();
    world.apply(&pool("custom_tags = { team = \"data\" }"));

    let plan = world.plan(&pool("custom_tags = {}"));
    assert_eq!(plan.replace_paths(WARM), ["custom_tags"]);
    plan.warnings()
        .expect(&["last tag", "\"warm\"", "leave at least one"]);
    plan.apply();
    assert_eq!(
        pools(&world)[0]["custom_tags"]
            .as_object()
            .map_or(0, |tags| tags.len()),
        0
    );
}

#[test]
fn drift_is_shown_and_undone() {
    let world = World::new();
    let config = pool("custom_tags = { team = \"data\" }");
    world.apply(&config);
    change_outside(&world, &world.state().id(WARM), |pool| {
        pool["min_idle_instances"] = json!(3);
        pool["custom_tags"]["owner"] = json!("someone");
    });

    let plan = world.plan(&config);
    assert_eq!(plan.action(WARM), Action::Update);
    assert_eq!(plan.before(WARM)["min_idle_instances"], 3);
    plan.apply();
    assert_eq!(pools(&world)[0]["min_idle_instances"], 0);
    assert_eq!(pools(&world)[0]["custom_tags"], json!({"team": "data"}));
}

#[test]
fn drift_in_a_fixed_field_replaces_the_pool_only_if_the_config_writes_it() {
    let world = World::new();
    let config = pool("") + &named("spot", "aws_attributes { availability = \"SPOT\" }");
    world.apply(&config);
    assert_eq!(world.state().attributes(WARM)["aws_attributes"], json!([]));
    let spot = address("spot");
    for address in [WARM, &spot] {
        change_outside(&world, &world.state().id(address), |pool| {
            pool["aws_attributes"]["zone_id"] = json!("us-east-1c");
            pool["aws_attributes"]["availability"] = json!("ON_DEMAND");
        });
    }

    let plan = world.plan(&config);

    assert_eq!(plan.action(WARM), Action::NoOp);
    assert_eq!(plan.replace_paths(&spot), ["aws_attributes.0.availability"]);
    assert_eq!(
        plan.before(&spot)["aws_attributes"][0]["availability"],
        "ON_DEMAND"
    );
}

#[test]
fn a_pool_deleted_from_outside_is_made_again_and_destroy_succeeds() {
    let world = World::new();
    let config = named("deleted", "") + &named("forgotten", "");
    world.apply(&config);
    let state = world.state();
    world.sandbox.databricks(
        "instance-pools/delete",
        json!({"instance_pool_id": state.id(&address("deleted"))}),
    );
    world.sandbox.with(|workspace: &mut Databricks, _| {
        workspace.pools.remove(&state.id(&address("forgotten")))
    });

    assert_eq!(
        world
            .plan(&config)
            .actions()
            .into_values()
            .collect::<Vec<_>>(),
        [Action::Create; 2]
    );
    let destroy = world
        .step(&config, &["destroy", "-auto-approve", "-refresh=false"])
        .succeeded();
    assert_eq!(destroy.write_operations(), ["instance-pools/delete"; 2]);
}

#[test]
fn ignored_changes_survive_an_edit_of_something_else() {
    let world = World::new();
    let config = |capacity| {
        pool(&format!(
            "min_idle_instances = 1\nmax_capacity = {capacity}\nlifecycle {{ ignore_changes = [min_idle_instances, custom_tags] }}"
        ))
    };
    world.apply(&config(10));
    change_outside(&world, &world.state().id(WARM), |pool| {
        pool["min_idle_instances"] = json!(4);
        pool["custom_tags"] = json!({"owner": "someone"});
    });
    world.plan(&config(10)).assert_empty();

    world.apply(&config(20));
    let pool = &pools(&world)[0];
    assert_eq!(
        (&pool["min_idle_instances"], &pool["max_capacity"]),
        (&json!(4), &json!(20))
    );
    assert_eq!(pool["custom_tags"], json!({"owner": "someone"}));
}

#[test]
fn unknown_tags_never_replace_a_pool_unannounced() {
    let world = World::new();
    world.apply(&pool("custom_tags = { team = \"data\" }"));
    let id = world.state().id(WARM);
    let config = pool("custom_tags = terraform_data.tags.output")
        + "resource \"terraform_data\" \"tags\" { input = {} }";

    let plan = world.plan(&config);
    assert_eq!(plan.action(WARM), Action::Update);
    plan.warnings().expect(&["custom_tags", "the apply stops"]);
    assert_eq!(plan.try_apply().failed().write_operations(), [""; 0]);

    assert_eq!(world.state().id(WARM), id);
    assert_eq!(world.plan(&config).action(WARM), Action::Replace);
}

#[test]
fn unknown_values_cost_what_they_could_at_any_depth() {
    let config = |generation: u32| {
        let input = format!(
            r#"resource "terraform_data" "later" {{
                 input = {{ tags = {{ n = "{generation}" }}, idle = {generation}, bid = 70, images = ["a", "b"] }}
               }}
               locals {{ later = terraform_data.later.output }}
            "#
        );
        let images = "dynamic \"preloaded_docker_image\" {\nfor_each = local.later.images\ncontent { url = preloaded_docker_image.value }\n}";
        input
            + &named(
                "editable",
                "custom_tags = local.later.tags\nmin_idle_instances = local.later.idle",
            )
            + &named(
                "nested",
                "aws_attributes { spot_bid_price_percent = local.later.bid }",
            )
            + &named("dynamic", images)
    };
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        world.apply(&config(1));

        let plan = world.plan(&config(2));
        assert_eq!(plan.action(&address("editable")), Action::Update);
        assert_eq!(plan.action(&address("nested")), Action::Replace);
        assert_eq!(plan.action(&address("dynamic")), Action::Replace);
        assert_eq!(
            plan.apply().body("instance-pools/edit")["custom_tags"],
            json!({"n": "2"})
        );
    }
}

#[test]
fn a_workspace_id_is_sent_and_only_a_different_one_replaces() {
    let scoped = |id: &str| pool(&format!("provider_config {{ workspace_id = \"{id}\" }}"));
    let world = World::new();
    world.apply(&pool(""));
    assert!(world.apply(&scoped("42")).writes().is_empty());

    let plan = world.plan(&scoped("43"));
    assert_eq!(plan.action(WARM), Action::Replace);
    let apply = plan.apply();
    let workspaces = apply
        .writes()
        .into_iter()
        .map(|write| write.request.header("x-databricks-workspace-id"));
    assert_eq!(workspaces.collect::<Vec<_>>(), [Some("42"), Some("43")]);
}
