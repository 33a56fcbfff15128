//! What the service fills in or respells is never a diff. Each `apply` checks that.

use super::*;
use crate::harness::Action;

#[test]
fn aws_defaults_and_a_resolved_zone_are_no_diff() {
    let world = World::new();
    world.apply(
        &(named("omitted", "")
            + &named("empty", "aws_attributes {}")
            + &named("auto", "aws_attributes { zone_id = \"auto\" }")),
    );

    let attributes = |name| world.state().attributes(&address(name))["aws_attributes"].clone();
    assert_eq!(attributes("omitted"), json!([]));
    assert_eq!(attributes("auto")[0]["zone_id"], "auto");
    let filled = json!([{"availability": "SPOT", "spot_bid_price_percent": 100, "zone_id": "us-east-1b", "instance_profile_arn": null}]);
    assert_eq!(attributes("empty"), filled);
}

#[test]
fn writing_down_or_dropping_what_is_already_so_sends_nothing() {
    let world = World::new();
    let images = [
        "preloaded_docker_image { url = \"a\" }",
        "preloaded_docker_image { url = \"b\" }",
    ];
    world.apply(&pool(&images.join("\n")));

    let spelled_out = format!(
        "{}\n{}\nmin_idle_instances = 0\nmax_capacity = 0\ncustom_tags = {{}}\npreloaded_spark_versions = []
         aws_attributes {{\navailability = \"SPOT\"\nzone_id = \"us-east-1b\"\n}}\ndisk_spec {{}}",
        images[1], images[0]
    );
    let id = world.state().id(WARM);
    assert!(world.apply(&pool(&spelled_out)).writes().is_empty());
    assert!(world.apply(&pool(&images.join("\n"))).writes().is_empty());
    assert_eq!(world.state().id(WARM), id);
}

#[test]
fn auto_is_a_real_choice_of_zone_for_a_fleet_node_type() {
    let world = World::new();
    let config = |zone: &str| {
        let body = format!("aws_attributes {{ zone_id = \"{zone}\" }}");
        named("plain", &body) + &named("fleet", &body).replace("i3.xlarge", "m-fleet.xlarge")
    };
    world.apply(&config("us-east-1a"));

    let plan = world.plan(&config("auto"));
    assert_eq!(plan.action(&address("plain")), Action::Update);
    assert_eq!(plan.action(&address("fleet")), Action::Replace);
    assert_eq!(
        plan.apply().write_operations(),
        ["instance-pools/delete", "instance-pools/create"]
    );
}

#[test]
fn an_azure_price_or_block_that_the_service_fills_in_is_no_diff() {
    let world = world_on(Flavour::Azure);
    let spot =
        |price: &str| format!("azure_attributes {{\navailability = \"SPOT_AZURE\"\n{price}\n}}");
    let apply = world.apply(
        &[
            named("omitted", "disk_spec {\ndisk_count = 1\ndisk_size = 64\ndisk_type { azure_disk_volume_type = \"PREMIUM_LRS\" }\n}"),
            named("unset", &spot("")),
            named("zero", &spot("spot_bid_max_price = 0")),
            named("uncapped", &spot("spot_bid_max_price = -1")),
            named("capped", &spot("spot_bid_max_price = 0.1")),
        ]
        .concat(),
    );
    let bodies = apply.bodies("instance-pools/create");
    let price = |name| {
        let body = bodies
            .iter()
            .find(|body| body["instance_pool_name"] == name)
            .unwrap();
        body["azure_attributes"]["spot_bid_max_price"].as_f64()
    };
    assert_eq!(
        ["unset", "zero", "uncapped", "capped"].map(price),
        [None, None, Some(-1.0), Some(0.1)]
    );
}

#[test]
fn gcp_capacity_and_the_older_availability_name_are_no_diff() {
    let world = world_on(Flavour::Gcp);
    let gcp = |name: &str| {
        format!(
            "gcp_attributes {{\n{name} = \"PREEMPTIBLE_GCP\"\nlocal_ssd_count = 0\nzone_id = \"HA\"\n}}"
        )
    };
    let apply = world.apply(&pool(&gcp("availability")));
    let sent =
        json!({"gcp_availability": "PREEMPTIBLE_GCP", "local_ssd_count": 0, "zone_id": "HA"});
    assert_eq!(apply.body("instance-pools/create")["gcp_attributes"], sent);
    assert_eq!(pools(&world)[0]["max_capacity"], 1000);

    let respelled = world.apply(&pool(&(gcp("gcp_availability") + "\nmax_capacity = 1000")));
    assert!(respelled.writes().is_empty());

    world.apply(&pool(&(gcp("availability") + "\nmax_capacity = 5")));
    world.apply(&pool(&gcp("availability")));
    assert_eq!(pools(&world)[0]["max_capacity"], 1000);
}

#[test]
fn fields_missing_from_a_reply_are_no_diff() {
    let world = world_on(Flavour::Gcp);
    let config = pool(
        "enable_elastic_disk = false\nmin_idle_instances = 0\ngcp_attributes { local_ssd_count = 0 }
         preloaded_docker_image {\nurl = \"a\"\nbasic_auth {\nusername = \"robot\"\npassword = \"correct-horse\"\n}\n}",
    );
    world.apply(&config);
    change_outside(&world, &world.state().id(WARM), |pool| {
        pool["preloaded_docker_images"][0]["basic_auth"] = json!({"username": "robot"});
        for name in [
            "enable_elastic_disk",
            "min_idle_instances",
            "gcp_attributes",
        ] {
            pool.as_object_mut().unwrap().remove(name);
        }
    });
    world.plan(&config).assert_empty();
}
