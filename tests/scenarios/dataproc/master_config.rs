//! The `dataproc_master_config` data source.

use serde_json::json;

use super::{PARENT, at, create_outside};
use crate::harness::World;

fn data(name: &str, body: &str) -> String {
    format!(
        "data \"dataproc_master_config\" \"{name}\" {{\nprovider = sparkfleet\ncluster = \"{name}\"\n{body}\n}}\n"
    )
}

#[test]
fn it_gives_any_clusters_master_fields_at_top_level() {
    let world = World::new();
    create_outside(&world, json!({"clusterName": "bare"}));
    create_outside(
        &world,
        json!({"clusterName": "ha", "config": {"masterConfig": {
            "numInstances": 3,
            "machineTypeUri": "n4-standard-8",
            "accelerators": [{"acceleratorTypeUri": "nvidia-l4", "acceleratorCount": 2}],
            "diskConfig": {"bootDiskProvisionedIops": "3000"},
        }}}),
    );

    world.apply(
        &(data("ha", "")
            + &data(
                "bare",
                "project = \"sandbox-project\"\nregion = \"us-central1\"",
            )),
    );

    let masters = world.state().attributes("data.dataproc_master_config.ha");
    let expected = [
        ("id", json!(format!("{PARENT}/clusters/ha"))),
        ("region", json!("us-central1")),
        ("num_instances", json!(3)),
        ("instance_names", json!(["ha-m-0", "ha-m-1", "ha-m-2"])),
        ("machine_type", json!("n4-standard-8")),
        ("min_cpu_platform", json!("AUTOMATIC")),
        (
            "accelerators",
            json!([{"accelerator_type": "nvidia-l4", "accelerator_count": 2}]),
        ),
        ("disk_config.boot_disk_type", json!("hyperdisk-balanced")),
        ("disk_config.boot_disk_provisioned_iops", json!(3000)),
    ];
    for (field, value) in expected {
        assert_eq!(*at(&masters, field), value, "{field}");
    }
    assert!(
        masters["image_uri"]
            .as_str()
            .unwrap()
            .contains("/global/images/")
    );
    assert_eq!(
        world.state().attributes("data.dataproc_master_config.bare")["accelerators"],
        json!([])
    );
}

#[test]
fn a_missing_cluster_and_one_without_masters_are_named() {
    let world = World::new();
    create_outside(
        &world,
        json!({"clusterName": "gke", "virtualClusterConfig": {}}),
    );

    let errors = world
        .plan_error(&(data("absent", "region = \"us-east1\"") + &data("gke", "")))
        .errors();

    errors.expect(&["no cluster projects/sandbox-project/regions/us-east1/clusters/absent"]);
    errors.expect(&["clusters/gke has no masters"]);
}
