//! Choosing runtimes, node types and zones.

use serde_json::json;
use sparkfleet::sandbox::Flavour;

use super::cluster::{workspace, workspace_on};
use crate::harness::{Cli, World};

fn data(kind: &str, name: &str, arguments: &str) -> String {
    format!(
        "data \"databricks_{kind}\" {name:?} {{\nprovider = sparkfleet\n{}\n}}\n",
        arguments.replace(", ", "\n")
    )
}

/// Each case is some arguments, and the id that they must choose.
fn assert_choices(world: &World, kind: &str, cases: &[(&str, &str)]) {
    let blocks = cases
        .iter()
        .enumerate()
        .map(|(index, (arguments, _))| data(kind, &format!("d{index}"), arguments));
    world.try_apply(&blocks.collect::<String>()).succeeded();
    let state = world.state();
    for (index, (arguments, expected)) in cases.iter().enumerate() {
        assert_eq!(
            state.id(&format!("data.databricks_{kind}.d{index}")),
            *expected,
            "{arguments}"
        );
    }
}

#[test]
fn the_newest_runtime_of_the_wanted_edition_is_chosen() {
    let cases = [
        ("", "17.1.x-scala2.13"),
        ("long_term_support = true", "16.4.x-scala2.12"),
        (
            "long_term_support = true, scala = \"2.13\"",
            "16.4.x-scala2.13",
        ),
        ("spark_version = \"3.5.0\"", "15.4.x-scala2.12"),
        (
            "spark_version = \"3.5.2\", latest = false",
            "16.4.x-scala2.12",
        ),
        ("spark_version = \"3\"", "16.4.x-scala2.12"),
        ("beta = true", "17.2.x-scala2.13"),
        ("ml = true", "16.4.x-cpu-ml-scala2.12"),
        ("ml = true, gpu = true", "16.4.x-gpu-ml-scala2.12"),
        ("photon = true", "15.4.x-photon-scala2.12"),
        ("graviton = true", "14.3.x-aarch64-scala2.12"),
        ("genomics = true", "7.3.x-hls-scala2.12"),
    ];
    assert_choices(&workspace(), "spark_version", &cases);
}

#[test]
fn the_smallest_available_node_type_is_chosen() {
    let cases = [
        ("", "m5.large"),
        ("local_disk = true", "m5d.large"),
        ("local_disk_min_size = 500", "i3.xlarge"),
        ("min_cores = 8", "c5.2xlarge"),
        ("min_memory_gb = 31", "r6id.2xlarge"),
        ("gb_per_core = 7", "i3.xlarge"),
        ("gb_per_core = 8", "r6id.2xlarge"),
        ("min_gpus = 1", "g4dn.xlarge"),
        ("min_cores = 4", "i3.xlarge"),
        ("category = \"compute optimized\"", "c5.2xlarge"),
        ("fleet = true", "md-fleet.xlarge"),
        ("arm = true", "m6gd.large"),
        ("graviton = true", "m6gd.large"),
        (
            "is_io_cache_enabled = true, support_port_forwarding = true",
            "i3.xlarge",
        ),
        (
            "photon_worker_capable = true, photon_driver_capable = true",
            "i3.xlarge",
        ),
    ];
    assert_choices(&workspace(), "node_type", &cases);

    let azure = workspace_on(Cli::Terraform, Flavour::Azure);
    assert_choices(
        &azure,
        "node_type",
        &[
            ("", "Standard_D4ds_v5"),
            (
                "min_cores = 16, gb_per_core = 4, local_disk = true",
                "Standard_D16ds_v5",
            ),
        ],
    );
}

#[test]
fn zones_come_with_their_default() {
    let world = workspace();
    world.apply(&data("zones", "all", ""));

    let zones = world.state().attributes("data.databricks_zones.all");
    assert_eq!([&zones["id"], &zones["default_zone"]], ["us-east-1a"; 2]);
    assert_eq!(
        zones["zones"],
        json!(["us-east-1a", "us-east-1b", "us-east-1c"])
    );
}

#[test]
fn no_match_or_an_ambiguous_one_is_an_error() {
    let config = data("node_type", "huge", "min_cores = 512")
        + &data("spark_version", "light", "spark_version = \"2.4\"")
        + &data("spark_version", "vague", "latest = false, ml = true");

    let errors = workspace().plan_error(&config).errors();

    errors.expect(&["huge", "No node type matches", "min_cores rules out"]);
    errors.expect(&["light", "No runtime matches"]);
    errors.expect(&[
        "vague",
        "15.4.x-cpu-ml-scala2.12",
        "16.4.x-cpu-ml-scala2.12",
    ]);
}

#[test]
fn with_an_unknown_host_the_advice_is_depends_on_and_it_works_in_one_apply() {
    let world = workspace();
    let source = format!(
        "resource \"terraform_data\" \"host\" {{ input = {:?} }}\n",
        world.sandbox.url()
    );
    let token = sparkfleet::sandbox::databricks::TOKEN;
    world.set_provider(&format!(
        "databricks {{\nhost = terraform_data.host.output\ntoken = {token:?}\n}}"
    ));

    let errors = world
        .plan_error(&(data("zones", "all", "") + &source))
        .errors();
    errors.expect(&["databricks.host is not known", "depends_on"]);

    world.apply(&(data("zones", "all", "depends_on = [terraform_data.host]") + &source));
    assert_eq!(world.state().id("data.databricks_zones.all"), "us-east-1a");
}
