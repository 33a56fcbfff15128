//! A create that no reply confirmed. Only an apply may ask Dataproc whose the cluster is.

use serde_json::{Value, json};
use sparkfleet::sandbox::{Fault, Moment, When};

use super::{ETL, cluster, create_outside, live, live_clusters, outside, refusal, stored};
use crate::harness::World;

fn config() -> String {
    cluster("etl", "")
}

/// State notes the attempt, and a cluster has the name: ours, or one that was there first.
fn unconfirmed(has_namesake: bool) -> (World, Value) {
    let world = World::new();
    if has_namesake {
        create_outside(&world, json!({"clusterName": "etl"}));
    }
    world
        .sandbox
        .inject(When::operation("clusters.create").always(), Fault::NotJson);
    world.sandbox.inject(
        When::operation("clusters.get"),
        refusal(403, "PERMISSION_DENIED", "Not yet."),
    );
    world.apply_error(&config()).errors().expect(&["may exist"]);
    world.sandbox.clear_faults();
    let cluster = live(&world, "etl");
    (world, cluster)
}

fn plan_as_a_viewer(world: &World) {
    world.sandbox.inject(
        When::write().always(),
        refusal(403, "PERMISSION_DENIED", "Viewers only."),
    );
    assert!(world.plan(&config()).writes().is_empty());
    world.sandbox.clear_faults();
}

fn untaint(world: &World) {
    world.run(&["untaint", ETL]).succeeded();
}

#[track_caller]
fn the_one_cluster_in_state(world: &World) -> Value {
    assert_eq!(live_clusters(world).len(), 1);
    let uuid = stored(world, "etl", "cluster_uuid");
    assert_eq!(uuid, live(world, "etl")["clusterUuid"]);
    uuid
}

#[test]
fn our_cluster_is_replaced_or_claimed_or_destroyed() {
    let (world, first) = unconfirmed(false);
    plan_as_a_viewer(&world);
    world.apply(&config());
    assert_ne!(the_one_cluster_in_state(&world), first["clusterUuid"]);

    let (world, first) = unconfirmed(false);
    untaint(&world);
    plan_as_a_viewer(&world);
    world.apply(&config());
    assert_eq!(the_one_cluster_in_state(&world), first["clusterUuid"]);

    let (world, _) = unconfirmed(false);
    world.destroy();
    assert!(live_clusters(&world).is_empty());
}

#[test]
fn an_edit_of_an_untainted_entry_is_a_guarded_replacement() {
    let (world, first) = unconfirmed(false);
    untaint(&world);
    let with = |more: &str| config().replace("name = \"etl\"", &format!("name = \"etl\"\n{more}"));

    let refused = world.plan_error(&with(
        "max_disruption = \"restart\"\nlabels = { a = \"b\" }",
    ));
    refused.errors().expect(&["would replace", "labels"]);

    let plan = world.plan(&with("desired_state = \"stopped\""));
    assert_eq!(plan.after(ETL)["disruption"], "restart");
    plan.apply();
    assert_eq!(the_one_cluster_in_state(&world), first["clusterUuid"]);
    assert_eq!(live(&world, "etl")["status"]["state"], "STOPPED");
}

#[test]
fn a_namesake_is_left_alone_by_each_kind_of_apply() {
    let (world, namesake) = unconfirmed(true);
    let state = world.read("terraform.tfstate");
    plan_as_a_viewer(&world);

    world
        .apply_error(&config())
        .errors()
        .expect(&["left alone"]);
    world.write("terraform.tfstate", &state);
    untaint(&world);
    world
        .apply_error(&config())
        .errors()
        .expect(&["made no cluster"]);
    world.destroy();

    assert_eq!(live_clusters(&world), [namesake]);
    assert!(
        world
            .sandbox
            .writes()
            .iter()
            .all(|sent| sent.operation == "clusters.create")
    );
}

#[test]
fn a_namesake_that_goes_during_the_plan_makes_no_cluster_until_the_apply() {
    for is_tainted in [true, false] {
        let (world, _) = unconfirmed(true);
        if !is_tainted {
            untaint(&world);
        }
        let gate = world
            .sandbox
            .hold(When::operation("clusters.get"), Moment::AfterWork);
        std::thread::scope(|scope| {
            let plan = scope.spawn(|| world.step(&config(), &["plan"]));
            gate.wait_for_request();
            outside(&world, |cloud| cloud.delete("etl"));
            gate.release();
            assert!(plan.join().unwrap().succeeded().writes().is_empty());
        });
        assert!(live_clusters(&world).is_empty());

        world.apply(&config());

        the_one_cluster_in_state(&world);
    }
}
