//! What `kill -9` leaves, and the ways back that docs/guides/failures.md gives.

use sparkfleet::sandbox::{Moment, When};

use super::case::apply_while_the_cloud_is_busy;
use super::journey::{self, Journey};
use super::rehearsal::Rehearsal;
use super::trouble::LONG_OPERATION;
use crate::harness::World;
use crate::trials::{self, Kind};

/// Kills the CLI once the cloud has taken this write, and before its reply.
fn kill_after(write: When, world: &World, config: &str) {
    let gate = world.sandbox.hold(write, Moment::AfterWork);
    let apply = world.start_apply(config);
    gate.wait_for_request();
    assert_eq!(apply.kill().code, None);
    // With a reply, the provider could send more before it notices that the CLI has gone.
    std::mem::forget(gate);
}

/// A world whose create was killed, and the id of what it left outside state.
fn killed_create(rehearsal: &Rehearsal) -> (World, String) {
    let (world, journey) = (rehearsal.stage(), &rehearsal.journey);
    let before = journey.kind.objects(&world.sandbox);
    kill_after(When::write(), &world, &journey.after());
    assert_eq!(world.state().addresses(), [""; 0]);

    let mut left = journey.kind.objects(&world.sandbox);
    left.retain(|object| before.iter().all(|old| old.id != object.id));
    assert_eq!(left.len(), 1);
    (world, left.remove(0).id)
}

fn import_block(journey: &Journey, id: &str) -> String {
    let (address, resource) = (journey.address(), journey.after());
    format!("import {{\nprovider = sparkfleet\nto = {address}\nid = \"{id}\"\n}}\n{resource}")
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
fn the_next_apply_adopts_the_fleet_of_a_killed_create() {
    let rehearsal = Rehearsal::of(Journey::create(Kind::Fleet));
    let (world, _) = killed_create(&rehearsal);
    let apply = world.try_apply(&rehearsal.journey.after()).succeeded();
    assert_eq!(apply.write_operations(), [""; 0]);
    rehearsal.assert_same_end(&world, &apply.to_string());
}

#[test]
fn the_next_apply_names_the_pool_or_dataproc_cluster_of_a_killed_create_for_import() {
    for kind in [Kind::Pool, Kind::Dataproc] {
        let rehearsal = Rehearsal::of(Journey::create(kind));
        let (world, id) = killed_create(&rehearsal);
        let id = match kind {
            Kind::Dataproc => "projects/sandbox-project/regions/us-central1/clusters/etl",
            _ => &id,
        };
        world
            .apply_error(&rehearsal.journey.after())
            .errors()
            .expect(&[id, "import it"]);

        let import = world
            .try_apply(&import_block(&rehearsal.journey, id))
            .succeeded();
        assert_eq!(import.write_operations(), [""; 0]);
        rehearsal.assert_same_end(&world, &import.to_string());
    }
}

#[test]
fn a_query_finds_the_databricks_cluster_of_a_killed_create_for_import() {
    let rehearsal = Rehearsal::of(Journey::create(Kind::Cluster));
    let (world, id) = killed_create(&rehearsal);
    let list = r#"
        list "databricks_cluster" "lost" {
          provider = sparkfleet
          config { name_prefix = "etl" }
        }"#;
    let found = world.query(list, &[]).found();
    assert!(
        found
            .iter()
            .any(|cluster| cluster["identity"]["cluster_id"] == id)
    );

    let import = world
        .try_apply(&import_block(&rehearsal.journey, &id))
        .succeeded();
    assert_eq!(
        import.write_operations(),
        ["clusters/pin", "libraries/install"]
    );
    rehearsal.assert_same_end(&world, &import.to_string());
}

#[test]
fn only_a_written_token_keeps_a_killed_create_from_doubling_a_databricks_cluster() {
    for (token, clusters) in [("", 2), ("idempotency_token = \"prod-etl\"", 1)] {
        let world = World::new();
        let config = Journey::create(Kind::Cluster).after();
        let config = config.replace("cluster_name", &format!("{token}\ncluster_name"));
        kill_after(When::write(), &world, &config);
        if token.is_empty() {
            world.apply(&config);
        } else {
            let errors = world.apply_error(&config).errors();
            errors.expect(&["already has this token", "import it"]);
        }
        assert_eq!(Kind::Cluster.objects(&world.sandbox).len(), clusters);
    }
}
