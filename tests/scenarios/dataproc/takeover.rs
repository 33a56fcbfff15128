//! State that the official provider wrote against the sandbox, moved to ours.

use serde_json::json;
use sparkfleet::sandbox::dataproc::{PROJECT, TOKEN};

use super::{EVERY_FIELD, cluster, create_outside, live, masks, outside, stored, within, workers};
use crate::harness::{Action, Cli, Official, World};

const NAMES: [&str; 6] = [
    "full",
    "flexible",
    "virtual",
    "bare",
    "usurped",
    "regionless",
];

fn bodies(worker_count: i64) -> String {
    let blocks = workers(worker_count)
        + &within(
            "gce_cluster_config",
            "zone = \"us-central1-a\"\nservice_account_scopes = [\"storage-ro\"]",
        )
        + &within(
            "preemptible_worker_config",
            "num_instances = 0\npreemptibility = \"SPOT\"\ndisk_config {\nboot_disk_size_gb = 50\n}",
        )
        + &within(
            "initialization_action",
            "script = \"gs://scripts/setup.sh\"",
        );
    let regionless = cluster("regionless", &within("cluster_config", &blocks));
    let bare = ["bare", "usurped"].map(|name| cluster(name, "region = \"us-central1\""));
    without_attached_disks(EVERY_FIELD) + &bare.concat() + &regionless
}

/// The pinned release of the official provider is older than that block.
fn without_attached_disks(config: &str) -> String {
    let mut parts = config.split("attached_disk_config {");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |kept, part| kept + part.split_once('}').unwrap().1)
}

pub fn made_by_the_official_provider(cli: Cli, settings: &str, bodies: &str) -> World {
    let world = World::builder().cli(cli).official(Official::Google).build();
    let settings = format!(
        "project = \"{PROJECT}\"\naccess_token = \"{TOKEN}\"\ndataproc_custom_endpoint = \"{}/v1/\"\n{settings}",
        world.sandbox.url()
    );
    world.write("google.tf", within("provider \"google\"", &settings));
    world
        .step(
            &as_official(bodies),
            &["apply", "-auto-approve", "-parallelism=20"],
        )
        .succeeded();
    world
}

pub fn as_official(bodies: &str) -> String {
    bodies
        .replace("\"dataproc_cluster\"", "\"google_dataproc_cluster\"")
        .replace("= sparkfleet", "= google")
}

pub fn moves(names: &[&str]) -> String {
    let moved = |name| {
        within(
            "moved",
            &format!("from = google_dataproc_cluster.{name}\nto = dataproc_cluster.{name}"),
        )
    };
    names.iter().map(moved).collect()
}

fn take_over(cli: Cli) {
    let world =
        made_by_the_official_provider(cli, "default_labels = { owner = \"platform\" }", &bodies(2));
    outside(&world, |cloud| cloud.autoscale("full", 7, 1).unwrap());
    outside(&world, |cloud| cloud.delete("usurped"));
    create_outside(&world, json!({"clusterName": "usurped"}));
    let plan = world.plan(&(bodies(2) + &moves(&NAMES)));
    plan.warnings().expect(&[
        "\"bare\" are no longer managed",
        "default_labels set these: owner.",
    ]);
    assert_eq!(
        plan.action("dataproc_cluster.usurped"),
        Action::Create,
        "a namesake is not ours"
    );
    outside(&world, |cloud| cloud.delete("usurped"));

    let apply = plan.try_apply().succeeded();

    assert_eq!(apply.write_operations(), ["clusters.create"], "{apply}");
    assert_eq!(stored(&world, "regionless", "region"), "global");
    assert_eq!(
        stored(&world, "full", "cluster_uuid"),
        live(&world, "full")["clusterUuid"]
    );
    assert_eq!(live(&world, "full")["labels"]["owner"], "platform");
    world.remove("google.tf");
    world.plan(&bodies(2)).assert_empty();

    let resize = world.try_apply(&bodies(3)).succeeded();
    assert_eq!(resize.writes().len(), 1);
    assert_eq!(
        masks(&resize, "regionless"),
        ["config.worker_config.num_instances"]
    );
}

#[test]
fn terraform_moves_official_clusters_without_touching_them() {
    take_over(Cli::Terraform);
}

#[test]
fn opentofu_moves_official_clusters_without_touching_them() {
    take_over(Cli::Tofu);
}
