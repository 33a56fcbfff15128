//! Import, query, and taking over the official provider's state.

use super::*;
use crate::harness::{Action, Cli, PROVIDER_BINARY, platform};

pub(super) fn import_block(name: &str, source: &str) -> String {
    format!(
        "import {{\nprovider = sparkfleet\nto = {}\n{source}\n}}\n",
        address(name)
    )
}

#[test]
fn an_import_writes_nothing_under_every_cli() {
    for cli in Cli::ALL {
        let world = World::with_cli(cli);
        let config = pool(EVERY_AWS_FIELD) + &named("plain", "");
        world.apply(&config);
        let state = world.state();
        world.forget_state();

        world.import(&config, WARM, &state.id(WARM));
        let by_block = import_block(
            "plain",
            &format!("id = \"{}\"", state.id(&address("plain"))),
        );
        let apply = world.apply(&(config + &by_block));
        assert!(apply.writes().is_empty());
        assert_eq!(world.state().attributes(WARM), state.attributes(WARM));
    }
}

#[test]
fn an_import_by_identity_shows_a_real_difference() {
    let world = World::new();
    let id = create_outside(&world, "warm", json!({"min_idle_instances": 2}));
    let plan = world.plan(
        &(pool("")
            + &import_block(
                "warm",
                &format!("identity = {{ instance_pool_id = \"{id}\" }}"),
            )),
    );
    assert_eq!(plan.action(WARM), Action::Update);
    assert_eq!(plan.apply().write_operations(), ["instance-pools/edit"]);
    assert_eq!(
        world.state().instance(WARM)["identity"],
        json!({"instance_pool_id": id})
    );
}

#[test]
fn a_malformed_or_missing_id_is_explained() {
    let world = World::new();
    let malformed = world
        .try_import(&pool(""), WARM, "../clusters?x=1")
        .failed();
    malformed.says("the pool's id, such as");
    assert!(malformed.requests().is_empty());
    world
        .try_import(&pool(""), WARM, "0101-absent")
        .failed()
        .says("There is no instance pool 0101-absent");
}

#[test]
fn generated_config_plans_no_change_unedited() {
    for cli in Cli::ALL {
        let world = World::with_cli(cli);
        world.apply(&(pool(EVERY_AWS_FIELD) + &named("plain", "") + &bare("fleet", FLEET)));
        let state = world.state();
        world.forget_state();

        let block = |name| import_block(name, &format!("id = \"{}\"", state.id(&address(name))));
        let imports = ["warm", "plain", "fleet"].map(block).concat();
        world.plan_with(&imports, &["-generate-config-out=generated.tf"]);
        assert!(world.apply(&imports).writes().is_empty());

        let generated = world.read("generated.tf");
        assert!(!generated.contains("correct-horse"), "{generated}");
        if matches!(cli, Cli::Terraform) {
            assert_eq!(generated.matches("SPOT").count(), 0, "{generated}");
            assert_eq!(generated.matches("= \"0101").count(), 0, "{generated}");
        }
    }
}

#[test]
fn a_query_finds_and_filters_pools_and_generates_their_imports() {
    let world = World::new();
    for number in 0..250 {
        let team = if number % 100 == 0 { "etl" } else { "ml" };
        create_outside(
            &world,
            &format!("pool-{number}"),
            json!({"custom_tags": {"team": team}}),
        );
    }
    let list = |name: &str, filter: &str| {
        format!(
            "list \"databricks_instance_pool\" \"{name}\" {{\nprovider = sparkfleet\nlimit = 1000\nconfig {{\n{filter}\n}}\n}}\n"
        )
    };
    let lists = list("all", "")
        + &list("prefix", "name_prefix = \"pool-24\"")
        + &list("none", "node_type_id = \"m5.large\"");
    let found = world.query(&lists, &[]).found();
    let count = |name: &str| {
        found
            .iter()
            .filter(|found| found["address"].as_str().unwrap().ends_with(name))
            .count()
    };
    assert_eq!(["all", "prefix", "none"].map(count), [250, 11, 0]);

    world.query(
        &list("etl", "custom_tags = { team = \"etl\" }"),
        &["-generate-config-out=generated.tf"],
    );
    assert!(world.apply("").writes().is_empty());
    assert_eq!(world.state().addresses().len(), 3);
}

/// As the official provider stores it: zeros for unset, a block that nobody wrote, and more.
fn official_state(world: &World, cli: Cli, id: &str) {
    world.seed_state(json!([{
        "mode": "managed",
        "type": "databricks_instance_pool",
        "name": "warm",
        "provider": format!("provider[\"{}/databricks/databricks\"]", cli.default_registry()),
        "instances": [{
            "schema_version": 0,
            "private": "bnVsbA==",
            "attributes": {
                "id": id,
                "instance_pool_id": id,
                "instance_pool_name": "warm",
                "node_type_id": "i3.xlarge",
                "idle_instance_autotermination_minutes": 15,
                "min_idle_instances": 0,
                "max_capacity": 0,
                "enable_elastic_disk": true,
                "custom_tags": {},
                "preloaded_spark_versions": [],
                "aws_attributes": [{"availability": "SPOT", "spot_bid_price_percent": 100, "zone_id": "us-east-1b", "instance_profile_arn": ""}],
                "azure_attributes": [],
                "disk_spec": [],
                "preloaded_docker_image": [{"url": "a", "basic_auth": [{"username": "robot", "password": "correct-horse"}]}],
                "provider_config": [{"workspace_id": "42"}],
                "added_in_a_later_release": {"nested": [1]},
            },
        }],
    }]));
}

#[test]
fn official_state_is_taken_over_without_touching_the_pool() {
    let image = "preloaded_docker_image {\nurl = \"a\"\nbasic_auth {\nusername = \"robot\"\npassword = \"correct-horse\"\n}\n}";
    let images = json!({"preloaded_docker_images": [{"url": "a", "basic_auth": {"username": "robot", "password": "correct-horse"}}]});
    for (cli, refresh) in [
        (Cli::Terraform, "-refresh=true"),
        (Cli::Tofu, "-refresh=true"),
        (Cli::OldestTerraform, "-refresh=false"),
    ] {
        let world = World::with_cli(cli);
        let id = create_outside(&world, "warm", images.clone());
        official_state(&world, cli, &id);
        world.replace_provider("databricks/databricks");

        let plan = world.plan_with(&pool(image), &[refresh]);
        // Only a refresh can take out of state what nobody wrote.
        assert_eq!(
            plan.is_empty(),
            refresh == "-refresh=true",
            "{}",
            plan.text()
        );
        assert!(plan.warnings().is_empty());
        assert!(plan.apply().writes().is_empty());

        let change = world.apply(&pool(&format!("{image}\nmax_capacity = 3")));
        assert_eq!(change.write_operations(), ["instance-pools/edit"]);
        assert_eq!(world.state().id(WARM), id);
    }
}

/// The official provider is only asked for its schema, so our binary stands in under its address.
#[test]
fn adding_the_provider_line_is_enough_while_the_official_provider_is_installed() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::builder().cli(cli).mirror().build();
        let folder = format!(
            "mirror/{}/databricks/databricks/1.128.0/{}",
            cli.default_registry(),
            platform()
        );
        world.link(
            world
                .root()
                .join(folder)
                .join("terraform-provider-databricks_v1.128.0"),
            PROVIDER_BINARY,
        );
        official_state(&world, cli, &create_outside(&world, "warm", json!({})));
        world.write("main.tf", pool(""));
        world.init();

        assert!(world.apply(&pool("")).writes().is_empty());
        let provider = &world.state().json["resources"][0]["provider"];
        assert_eq!(provider, "provider[\"terraform.local/local/sparkfleet\"]");
    }
}

#[test]
fn a_pool_moves_to_a_new_name() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        world.apply(&pool(""));
        let moved = pool("").replacen("\"warm\" {", "\"hot\" {", 1)
            + &format!("moved {{\nfrom = {WARM}\nto = {}\n}}", address("hot"));
        assert!(world.apply(&moved).writes().is_empty());
    }
}

#[test]
fn a_false_that_replies_leave_out_does_not_replace_an_adopted_pool() {
    let world = World::new();
    let id = create_outside(&world, "warm", json!({}));
    change_outside(&world, &id, |pool| {
        pool.as_object_mut().unwrap().remove("enable_elastic_disk");
    });
    let import = import_block("warm", &format!("id = {id:?}"));

    let apply = world.apply(&(pool("enable_elastic_disk = false") + &import));

    assert_eq!(apply.write_operations(), [""; 0]);
    apply
        .warnings()
        .expect(&["enable_elastic_disk is taken on trust"]);
}

#[test]
fn generated_config_of_a_plain_pool_changes_nothing_on_each_cloud() {
    for flavour in [Flavour::Aws, Flavour::Azure, Flavour::Gcp] {
        let world = world_on(flavour);
        let plain = json!({"instance_pool_name": "warm", "node_type_id": "any"});
        let id =
            world.sandbox.databricks("instance-pools/create", plain)["instance_pool_id"].take();
        let import = import_block("warm", &format!("id = {id}"));

        world.plan_with(&import, &["-generate-config-out=generated.tf"]);

        let plan = world.plan(&import);
        assert_eq!(
            plan.change(WARM)["actions"],
            json!(["no-op"]),
            "{}",
            plan.text()
        );
    }
}
