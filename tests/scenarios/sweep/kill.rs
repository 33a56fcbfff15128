//! After `kill -9`, a plain apply in the same folder ends with exactly one object.

use std::fs;
use std::time::Duration;

use serde_json::json;
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::{Moment, When};

use super::case::apply_while_the_cloud_is_busy;
use super::journey::{self, Journey};
use super::rehearsal::Rehearsal;
use super::trouble::{LONG_OPERATION, kill};
use crate::harness::{Cli, World};
use crate::trials::{self, Kind};

const RECORDS: &str = ".terraform/sparkfleet-creates";

fn kill_after(request: When, world: &World, config: &str) {
    kill(request, Moment::AfterWork, world, config);
}

fn cluster() -> String {
    Journey::create(Kind::Cluster).after()
}

/// A workspace that would make a second cluster for a repeated request.
fn forgetful_workspace(cli: Cli) -> World {
    let world = World::with_cli(cli);
    world
        .sandbox
        .with(|workspace: &mut Databricks, _| workspace.quirks.ignores_idempotency_token = true);
    world
}

fn cluster_ids(world: &World) -> Vec<String> {
    let clusters = Kind::Cluster.objects(&world.sandbox).into_iter();
    clusters.map(|cluster| cluster.id).collect()
}

fn import_block(id: &str) -> String {
    format!("import {{\nprovider = sparkfleet\nto = databricks_cluster.ours\nid = \"{id}\"\n}}\n")
}

#[test]
fn the_next_apply_finishes_a_killed_update_or_delete() {
    let mut journeys = journey::all();
    journeys.retain(|journey| journey.before().is_some());
    trials::run_all(&journeys, 4, |journey| {
        let rehearsal = Rehearsal::of(*journey);
        let writes = rehearsal.requests.iter().filter(|sent| sent.is_write);
        let last = if trials::is_whole() {
            writes.count()
        } else {
            1
        };
        for nth in 1..=last {
            let world = rehearsal.stage();
            // A later write is reached only if the work before it ends.
            if nth == 1 {
                world
                    .sandbox
                    .configure(|options| options.transition = LONG_OPERATION);
            }
            kill_after(When::write().nth(nth), &world, &journey.after());
            let apply = apply_while_the_cloud_is_busy(&world, &journey.after()).succeeded();
            rehearsal.assert_same_end(&world, &format!("a kill at write {nth}, and\n{apply}"));
        }
    });
}

#[test]
fn a_library_or_label_that_a_killed_update_added_outlasts_a_revert() {
    for (kind, write, added) in [
        (
            Kind::Cluster,
            When::operation("libraries/install"),
            "new.jar",
        ),
        (Kind::Dataproc, When::write().nth(2), "ops"),
    ] {
        let (world, journey) = (World::new(), Journey::update(kind));
        let original = journey.before().unwrap();
        world.try_apply(&original).succeeded();
        kill_after(write, &world, &journey.after());
        world.apply(&original);
        assert!(kind.settings(&world.sandbox).to_string().contains(added));
    }
}

#[test]
fn the_next_apply_finishes_the_object_of_a_killed_create() {
    trials::run_all(&Kind::ALL, 4, |kind| {
        let rehearsal = Rehearsal::of(Journey::create(*kind));
        let config = rehearsal.journey.after();
        let first_write = rehearsal
            .requests
            .iter()
            .position(|sent| sent.is_write)
            .unwrap()
            + 1;
        // Before the id is known, and while the object starts.
        for nth in [first_write, first_write + 1] {
            let world = rehearsal.stage();
            world
                .sandbox
                .configure(|options| options.transition = LONG_OPERATION);
            kill_after(When::any().nth(nth), &world, &config);
            assert_eq!(world.state().addresses(), [""; 0]);

            let apply = apply_while_the_cloud_is_busy(&world, &config).succeeded();
            rehearsal.assert_same_end(&world, &format!("a kill at request {nth}, and\n{apply}"));
            assert!(!world.path(RECORDS).exists());
        }
    });
}

#[test]
fn equal_bodies_each_get_their_own_cluster_back() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = forgetful_workspace(cli);
        world.set_env("TF_DATA_DIR", "elsewhere");
        let config = cluster().replace("cluster_name", "count = 3\ncluster_name");
        kill_after(When::operation("clusters/create").nth(2), &world, &config);
        assert!(world.path("elsewhere/sparkfleet-creates").exists());

        world.apply(&config);

        let state = world.state();
        let mut ids: Vec<_> = state
            .addresses()
            .iter()
            .map(|address| state.id(address))
            .collect();
        ids.sort();
        assert_eq!((ids.len(), ids), (3, cluster_ids(&world)));
    }
}

#[test]
fn a_cluster_that_has_stopped_since_the_kill_is_kept_and_stays_stopped() {
    let world = forgetful_workspace(Cli::Terraform);
    kill_after(When::operation("clusters/get"), &world, &cluster());
    let ids = cluster_ids(&world);
    world
        .sandbox
        .databricks("clusters/delete", json!({"cluster_id": ids[0]}));
    world.sandbox.advance(Duration::from_secs(3 * 24 * 3600));

    let apply = world.apply(&cluster());

    assert_eq!(
        apply.write_operations(),
        ["clusters/pin", "libraries/install"]
    );
    assert_eq!(cluster_ids(&world), ids);
}

#[test]
fn an_imported_cluster_is_no_longer_for_a_create_to_take() {
    for request in ["clusters/create", "clusters/get"] {
        let world = forgetful_workspace(Cli::Terraform);
        kill_after(When::operation(request), &world, &cluster());
        world.apply(&(import_block(&cluster_ids(&world)[0]) + &cluster()));

        let both = cluster() + &cluster().replace("\"ours\"", "\"second\"");
        world
            .step(&both, &["apply", "-auto-approve", "-refresh=false"])
            .succeeded();

        let ids =
            ["ours", "second"].map(|name| world.state().id(&format!("databricks_cluster.{name}")));
        assert_eq!(cluster_ids(&world), ids);
    }
}

#[test]
fn a_record_holds_no_secret_and_an_unwritable_folder_fails_nothing() {
    let login = "docker_image {\nurl = \"spark:1\"\nbasic_auth {\nusername = \"etl\"\npassword = \"tr0ub4dor\"\n}\n}";
    let config = cluster().replace("cluster_name", &format!("{login}\ncluster_name"));
    let world = World::new();
    kill_after(When::operation("clusters/get"), &world, &config);
    let records = fs::read_dir(world.path(RECORDS)).unwrap();
    let records: Vec<_> = records
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    assert_eq!(records.len(), 1);
    assert!(
        !records[0].contains("tr0ub4dor") && !records[0].contains("dapi"),
        "{records:?}"
    );

    let blocked = World::new();
    blocked.write(RECORDS, "a file in the folder's place");
    blocked.apply(&config);
}

#[test]
fn after_a_lost_machine_the_plan_names_the_twin_and_a_second_folder_gets_its_own() {
    let world = forgetful_workspace(Cli::Terraform);
    kill_after(When::operation("libraries/install"), &world, &cluster());
    let lost = cluster_ids(&world).remove(0);
    fs::remove_dir_all(world.path(RECORDS)).unwrap();
    let other = cluster()
        .replace("\"ours\"", "\"larger\"")
        .replace("= 2", "= 5");
    let config = cluster() + &other;

    let plan = world.plan(&config);

    let warnings = plan.warnings();
    assert_eq!(warnings.only().address, "databricks_cluster.ours");
    warnings.expect(&["twin", "import {", &format!("\"{lost}\"")]);
    assert_eq!(plan.bodies("clusters/list").len(), 1);
    plan.apply();
    assert_eq!(cluster_ids(&world).len(), 3);
    assert_ne!(world.state().id("databricks_cluster.ours"), lost);
}
