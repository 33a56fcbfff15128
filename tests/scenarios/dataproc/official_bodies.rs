//! What the official provider's state proves, and what it leaves to a takeover.

use serde_json::json;
use sparkfleet::sandbox::When;
use sparkfleet::sandbox::dataproc::PROJECT;

use super::takeover::{as_official, made_by_the_official_provider, moves};
use super::{
    ETL, PARENT, POLICY, PRIMARY, SECONDARY, address, create_outside, driver_pool, live, masks,
    outside, refusal, set_google, stored, within, workers,
};
use crate::harness::{Action, Cli, World};

const LABELS: &str = "default_labels = { owner = \"platform\" }";
const USUAL: &str = r#"
  master_config {
    num_instances = 1
    machine_type  = "e2-standard-4"
    disk_config {
      boot_disk_size_gb = 100
    }
  }
  worker_config {
    num_instances = 3
    machine_type  = "e2-highmem-8"
  }
  gce_cluster_config {
    zone                   = "us-central1-a"
    subnetwork             = "data"
    tags                   = ["spark"]
    metadata               = { enable-oslogin = "true" }
    service_account_scopes = ["cloud-platform"]
  }
  software_config {
    image_version       = "2.2-debian12"
    override_properties = { "spark:spark.speculation" = "true" }
  }
"#;

fn cluster(name: &str, blocks: &str) -> String {
    let config = match blocks {
        "" => String::new(),
        blocks => within("cluster_config", blocks),
    };
    super::cluster(
        name,
        &format!("region = \"us-central1\"\nlabels = {{ team = \"data\" }}\n{config}"),
    )
}

fn bodies(cases: &[(&str, String)]) -> String {
    cases
        .iter()
        .map(|(name, blocks)| cluster(name, blocks))
        .collect()
}

fn moved(cases: &[(&str, String)]) -> String {
    bodies(cases) + &moves(&cases.iter().map(|(name, _)| *name).collect::<Vec<_>>())
}

fn secondaries(body: &str) -> String {
    within("preemptible_worker_config", body)
}

#[test]
fn usual_bodies_move_with_no_change_and_a_later_edit_is_never_taken_on_trust() {
    let gateway = within("endpoint_config", "enable_http_port_access = true");
    let spot = secondaries("num_instances = 0\npreemptibility = \"SPOT\"");
    let mut cases = [
        ("bare", String::new()),
        ("usual", USUAL.into()),
        (
            "featured",
            USUAL.to_owned() + &gateway + &spot + "engine = \"LIGHTNING\"",
        ),
        ("scaled", USUAL.to_owned() + POLICY),
        ("sized", workers(4)),
    ];
    let world = made_by_the_official_provider(Cli::Terraform, LABELS, &bodies(&cases));
    // Official state has the place, so the provider's does not matter.
    set_google(
        &world,
        &format!("project = \"other\"\nregion = \"asia-east1\"\n{LABELS}"),
    );

    let plan = world.plan(&moved(&cases));
    // Only an update can tell their takeover from a later edit.
    let updates = ["featured", "scaled"].map(|name| (address(name), Action::Update));
    assert_eq!(plan.actions(), updates.into(), "{}", plan.text());
    assert!(
        !plan
            .warnings()
            .iter()
            .any(|warning| warning.mentions("trust"))
    );
    plan.warnings()
        .expect(&["Unwritten blocks of cluster \"bare\"", "master_config"]);
    assert!(plan.try_apply().succeeded().writes().is_empty());
    world.remove("google.tf");
    let settled = world.plan(&bodies(&cases));
    settled.assert_empty();
    assert!(settled.warnings().is_empty(), "{:#?}", settled.warnings());

    cases[0].1 = secondaries("preemptibility = \"NON_PREEMPTIBLE\"");
    cases[1].1 = USUAL.replace("2.2-debian12", "preview");
    cases[2].1 = cases[2].1.replace(&gateway, "");
    cases[3].1 = cases[3].1.replace("num_instances = 3", "num_instances = 5");
    cases[4].1 += &secondaries("num_instances = 2\npreemptibility = \"PREEMPTIBLE\"");
    set_google(&world, &format!("project = \"{PROJECT}\""));
    let edit = world.apply(&bodies(&cases));
    let actions = ["bare", "usual", "sized"].map(|name| edit.actions()[&address(name)]);
    assert_eq!(actions, [Action::Replace, Action::Replace, Action::Update]);
    assert_eq!(edit.actions()[&address("featured")], Action::Replace);
    assert_eq!(masks(&edit, "sized"), [SECONDARY, "labels"]);
    assert_eq!(masks(&edit, "scaled"), [PRIMARY, "labels"]);
}

#[test]
fn a_body_that_is_settled_without_its_old_blocks_keeps_its_cluster_and_its_protection() {
    let gce = |blocks: &str| {
        within(
            "gce_cluster_config",
            &format!("zone = \"us-central1-a\"\n{blocks}"),
        )
    };
    let tiers = within(
        "instance_flexibility_policy.instance_selection_list",
        "machine_types = [\"e2-standard-2\"]",
    );
    let affinities = within(
        "reservation_affinity",
        "consume_reservation_type = \"NO_RESERVATION\"",
    ) + &within("node_group_affinity", "node_group_uri = \"tenants\"")
        + &within(
            "confidential_instance_config",
            "enable_confidential_compute = true",
        );
    let dropped = [
        (
            "metrics",
            within("dataproc_metric_config.metrics", "metric_source = \"HDFS\""),
            String::new(),
        ),
        (
            "gateway",
            within("endpoint_config", "enable_http_port_access = true"),
            String::new(),
        ),
        ("affine", gce(&affinities), gce("")),
        (
            "tagged",
            gce("tags = [\"spark\"]\nmetadata = { a = \"b\" }"),
            String::new(),
        ),
        ("drivers", driver_pool(2), String::new()),
        (
            "tiered",
            within("worker_config", &format!("num_instances = 2\n{tiers}")),
            workers(2),
        ),
    ];
    let mut before = dropped
        .clone()
        .map(|(name, blocks, _)| (name, blocks + "temp_bucket = \"temp\""))
        .to_vec();
    let mut after = dropped
        .clone()
        .map(|(name, _, blocks)| (name, blocks + "temp_bucket = \"temp\""))
        .to_vec();
    for cases in [&mut before, &mut after] {
        cases.push(("spot", String::new()));
    }
    before.last_mut().unwrap().1 = secondaries("num_instances = 0\npreemptibility = \"SPOT\"");
    let world = made_by_the_official_provider(
        Cli::Terraform,
        "deletion_policy = \"PREVENT\"",
        &bodies(&before),
    );
    world.plan(&as_official(&bodies(&after))).assert_empty();

    let apply = world.apply(&moved(&after));

    assert!(apply.writes().is_empty(), "{apply}");
    for (name, ..) in &dropped {
        apply
            .warnings()
            .expect(&[&format!("\"{name}\" keeps settings")]);
    }
    world.remove("google.tf");
    // A policy that never got applied ends no protection.
    let unprotected = bodies(&after).replace(
        "labels = { team = \"data\" }",
        "labels = { team = \"web\" }\ndeletion_policy = \"DELETE\"",
    );
    world.sandbox.inject(
        When::operation("clusters.patch").times(after.len()),
        refusal(400, "INVALID_ARGUMENT", "Not today."),
    );
    assert_eq!(world.apply_error(&unprotected).errors().len(), after.len());
    world.plan(&bodies(&after)).assert_empty();
    assert_eq!(world.plan_error("").errors().len(), after.len());
    set_google(&world, "deletion_policy = \"DELETE\"");
    world.apply(&bodies(&after));
    world.destroy();
}

#[test]
fn empty_blocks_keep_the_reads_that_the_official_resource_gave_for_free() {
    let world = made_by_the_official_provider(Cli::Tofu, "", &cluster("etl", ""));
    let blocks = [
        "master_config",
        "worker_config",
        "preemptible_worker_config",
        "gce_cluster_config",
        "software_config",
        "endpoint_config",
    ];
    let config = cluster("etl", &blocks.map(|block| within(block, "")).concat());

    let apply = world.apply(&(config + &moves(&["etl"])));

    assert!(
        apply.writes().is_empty() && apply.warnings().is_empty(),
        "{apply}"
    );
    assert_eq!(
        stored(&world, "etl", "cluster_config.master_config.instance_names"),
        json!(["etl-m"])
    );
}

/// State of the official provider's 4.x releases, as far as it matters here.
fn seed_version_0(world: &World, attributes: serde_json::Value) {
    world.seed_state(json!([{
        "mode": "managed",
        "type": "google_dataproc_cluster",
        "name": "etl",
        "provider": "provider[\"registry.terraform.io/hashicorp/google\"]",
        "instances": [{"schema_version": 0, "attributes": attributes}],
    }]));
}

#[test]
fn old_state_has_dataprocs_labels_among_its_own_and_may_not_say_where_the_cluster_is() {
    let world = World::builder()
        .official(crate::harness::Official::Google)
        .build();
    create_outside(
        &world,
        json!({"clusterName": "etl", "labels": {"team": "data"}}),
    );
    let config = cluster("etl", "") + &moves(&["etl"]);
    let placed = json!({
        "id": format!("{PARENT}/clusters/etl"),
        "name": "etl",
        "project": PROJECT,
        "region": "us-central1",
        "labels": live(&world, "etl")["labels"],
    });
    seed_version_0(&world, placed.clone());
    assert!(world.apply(&config).writes().is_empty());

    outside(&world, |cloud| cloud.delete("etl"));
    seed_version_0(&world, placed);
    assert_eq!(world.plan(&config).action(ETL), Action::Create);

    seed_version_0(
        &world,
        json!({"id": "etl", "name": "etl", "region": "us-central1"}),
    );
    world
        .plan_error(&config)
        .errors()
        .expect(&[PARENT, "does not say where", "state rm"]);
}
