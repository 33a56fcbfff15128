//! Whatever goes wrong, our cluster is in state and nobody else's is touched.

use std::time::Duration;

use serde_json::json;
use sparkfleet::sandbox::{Fault, Moment, Options, Reply, When};

use super::{
    ETL, PARENT, cluster, configured, count, create_outside, edit_outside, live, live_clusters,
    outside, refusal, stored, within, workers,
};
use crate::harness::{Action, World};

const HOUR: Duration = Duration::from_secs(3600);

fn slow_world() -> World {
    World::with_options(Options {
        transition: HOUR,
        ..Options::default()
    })
}

fn replace_with_namesake(world: &World) -> serde_json::Value {
    outside(world, |cloud| cloud.delete("etl"));
    create_outside(world, json!({"clusterName": "etl"}));
    live(world, "etl")
}

#[test]
fn a_failed_create_is_in_state_tainted_with_dataprocs_reason() {
    let world = World::new();
    outside(&world, |cloud| {
        cloud.fail_next_operation("Insufficient 'CPUS' quota.")
    });

    let apply = world.apply_error(&cluster("etl", ""));

    apply
        .errors()
        .expect(&["etl", "Insufficient 'CPUS' quota", "tainted"]);
    assert!(world.state().is_tainted(ETL));
    assert_eq!(
        world.apply(&cluster("etl", "")).write_operations(),
        ["clusters.delete", "clusters.create"]
    );
    assert_eq!(live(&world, "etl")["status"]["state"], "RUNNING");
}

#[test]
fn a_time_out_or_ctrl_c_stops_the_wait_and_keeps_the_cluster() {
    let world = slow_world();
    let hurried = cluster("hurried", &within("timeouts", "create = \"500ms\""));
    world
        .apply_error(&hurried)
        .errors()
        .expect(&["Timed out after 500ms", "start the cluster"]);
    assert!(world.state().is_tainted("dataproc_cluster.hurried"));

    let world = slow_world();
    let gate = world
        .sandbox
        .hold(When::operation("clusters.create"), Moment::AfterWork);
    world
        .start_apply(&cluster("etl", ""))
        .interrupt_at(gate)
        .failed();
    assert_eq!(
        stored(&world, "etl", "cluster_uuid"),
        live(&world, "etl")["clusterUuid"]
    );
    assert_eq!(live(&world, "etl")["status"]["state"], "CREATING");

    world
        .sandbox
        .configure(|options| options.transition = Duration::ZERO);
    world.destroy();
    assert!(live_clusters(&world).is_empty());
}

#[test]
fn a_write_whose_reply_is_lost_is_repeated_with_the_same_request_id() {
    let world = World::new();
    for call in ["clusters.create", "clusters.patch", "clusters.delete"] {
        world
            .sandbox
            .inject(When::operation(call), Fault::LostReply);
    }

    let steps = [
        world.apply(&configured("etl", &workers(2))),
        world.apply(&configured("etl", &workers(3))),
        world.destroy(),
    ];

    for step in steps {
        let ids: Vec<_> = step
            .writes()
            .iter()
            .map(|sent| sent.request.param("requestId").unwrap())
            .collect();
        assert!(ids.len() == 2 && ids[0] == ids[1], "{step}");
    }
    assert!(live_clusters(&world).is_empty());
}

#[test]
fn a_create_that_never_gets_a_reply_finds_our_cluster_and_passes_over_a_namesake() {
    let world = World::new();
    let config = cluster("etl", "");
    let garble_every_try = || {
        world
            .sandbox
            .inject(When::operation("clusters.create").times(4), Fault::NotJson)
    };

    garble_every_try();
    world.sandbox.inject(
        When::operation("clusters.get"),
        refusal(403, "PERMISSION_DENIED", "Not yet."),
    );
    world.apply_error(&config).errors().expect(&["may exist"]);
    world.destroy();
    assert!(live_clusters(&world).is_empty());

    garble_every_try();
    assert_eq!(count(&world.apply(&config), "clusters.create"), 5);
    assert_eq!(
        stored(&world, "etl", "cluster_uuid"),
        live(&world, "etl")["clusterUuid"]
    );

    world.forget_state();
    garble_every_try();
    world.apply_error(&config).errors().expect(&["left alone"]);
    assert!(world.state().addresses().is_empty());
}

#[test]
fn a_namesake_is_never_adopted_patched_or_deleted() {
    let world = World::new();
    let config = |count| configured("etl", &workers(count));
    world.apply(&config(2));
    let (resize, destroy) = (
        world.plan(&config(3)),
        world.plan_with(&config(2), &["-destroy"]),
    );
    let state = world.read("terraform.tfstate");
    let namesake = replace_with_namesake(&world);

    resize
        .try_apply()
        .failed()
        .errors()
        .expect(&["deleted after the plan"]);
    world.write("terraform.tfstate", &state);
    destroy.try_apply().succeeded();
    world.write("terraform.tfstate", &state);
    let apply = world.apply_error(&config(2));

    assert_eq!(apply.actions()[ETL], Action::Create);
    apply
        .errors()
        .expect(&["left alone", &format!("{PARENT}/clusters/etl")]);
    assert!(world.state().addresses().is_empty());
    assert_eq!(live(&world, "etl"), namesake);
}

#[test]
fn a_failed_patch_keeps_the_cluster_and_later_plans_warn() {
    let world = World::new();
    world.apply(&configured("etl", &workers(2)));
    outside(&world, |cloud| {
        cloud.fail_next_operation("The zone is out of capacity.")
    });

    world
        .apply_error(&configured("etl", &workers(3)))
        .errors()
        .expect(&["out of capacity", "num_instances"]);

    let plan = world.plan(&configured("etl", &workers(2)));
    plan.assert_empty();
    plan.warnings()
        .expect(&["ERROR_DUE_TO_UPDATE", "still runs jobs", "out of capacity"]);
}

#[test]
fn a_patch_and_a_second_delete_wait_for_earlier_work() {
    let world = World::new();
    let config = |count| configured("etl", &workers(count));
    let set_state = |state| {
        edit_outside(&world, "etl", |cluster| {
            cluster["status"]["state"] = json!(state)
        })
    };
    let apply_while = |config: &str, finish_work: &dyn Fn()| {
        let gate = world
            .sandbox
            .hold(When::operation("clusters.get").nth(3), Moment::BeforeWork);
        let running = world.start_apply(config);
        gate.wait_for_request();
        finish_work();
        gate.release();
        running.finish().succeeded()
    };
    world.apply(&config(2));

    set_state("REPAIRING");
    assert_eq!(
        apply_while(&config(3), &|| set_state("RUNNING")).write_operations(),
        ["clusters.patch"]
    );

    set_state("DELETING");
    let destroy = apply_while("", &|| outside(&world, |cloud| cloud.delete("etl")));
    assert_eq!(destroy.writes()[0].status, Some(400));
    assert!(world.state().addresses().is_empty());
}

#[test]
fn passing_faults_are_ridden_out_and_an_invalid_request_is_not_repeated() {
    let world = World::new();
    let over_quota = "Quota exceeded for quota metric 'Cluster operation requests' and limit 'Requests per minute'";
    world
        .sandbox
        .inject(When::write(), refusal(403, "PERMISSION_DENIED", over_quota));
    world
        .sandbox
        .inject(When::write().nth(2), Fault::Throttled { retry_after: 0 });
    let poll = || When::operation("operations.get");
    world
        .sandbox
        .inject(poll(), refusal(404, "NOT_FOUND", "Not found: Operation"));
    world.sandbox.inject(poll().nth(2), Fault::Unavailable);
    let small_disk = configured(
        "etl",
        &within("master_config.disk_config", "boot_disk_size_gb = 15"),
    );

    let apply = world.apply(&small_disk);
    assert_eq!(
        [
            count(&apply, "clusters.create"),
            count(&apply, "operations.get")
        ],
        [3, 3]
    );
    apply.warnings().expect(&["etl", "poor I/O performance"]);

    world.sandbox.inject(
        When::write(),
        refusal(400, "INVALID_ARGUMENT", "Unknown machine type."),
    );
    let apply = world.apply_error(&(small_disk + &cluster("other", "")));
    apply
        .errors()
        .expect(&["other", "Unknown machine type (INVALID_ARGUMENT"]);
    assert_eq!(apply.writes().len(), 1);
}

#[test]
fn a_cluster_is_gone_only_when_dataproc_says_so() {
    let world = World::new();
    let config = cluster("etl", "");
    world.apply(&config);
    let unclear = [
        (
            refusal(403, "PERMISSION_DENIED", "Not authorized."),
            "PERMISSION_DENIED",
        ),
        (
            Fault::Reply(Reply::text(404, "text/html", "No such site")),
            "HTTP 404",
        ),
        (Fault::Reply(Reply::ok(json!({}))), "not a Dataproc cluster"),
    ];
    for (fault, phrase) in unclear {
        world.sandbox.inject(When::any(), fault);
        world.plan_error(&config).errors().expect(&["etl", phrase]);
    }

    let destroy = world.plan("");
    outside(&world, |cloud| cloud.delete("etl"));
    assert_eq!(world.plan(&config).action(ETL), Action::Create);
    destroy.apply();
}

#[test]
fn a_patch_that_other_work_overtakes_is_made_anew_after_that_work() {
    let world = World::new();
    let config = |team: &str| cluster("etl", &format!("labels = {{ team = \"{team}\" }}"));
    world.apply(&config("data"));
    let patch = world
        .sandbox
        .hold(When::operation("clusters.patch"), Moment::BeforeWork);
    let running = world.start_apply(&config("ml"));

    patch.wait_for_request();
    edit_outside(&world, "etl", |cluster| {
        cluster["status"]["state"] = json!("UPDATING")
    });
    let poll = world
        .sandbox
        .hold(When::operation("clusters.get").nth(2), Moment::BeforeWork);
    patch.release();
    poll.wait_for_request();
    edit_outside(&world, "etl", |cluster| {
        cluster["status"]["state"] = json!("RUNNING");
        cluster["labels"]["theirs"] = json!("new");
    });
    poll.release();

    let apply = running.finish().succeeded();
    let statuses: Vec<_> = apply.writes().iter().map(|sent| sent.status).collect();
    assert_eq!(statuses, [Some(400), Some(200)]);
    let labels = &live(&world, "etl")["labels"];
    assert_eq!([&labels["team"], &labels["theirs"]], ["ml", "new"]);
}
