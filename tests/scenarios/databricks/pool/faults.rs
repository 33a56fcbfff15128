//! Lost replies, namesakes, refusals and Ctrl-C.

use sparkfleet::sandbox::{Fault, Moment, Reply, When};

use super::*;
use crate::harness::Action;

const CREATE: &str = "instance-pools/create";

fn refusal(status: u16, code: &str, message: &str) -> Fault {
    Fault::Reply(Reply::json(
        status,
        json!({"error_code": code, "message": message}),
    ))
}

#[test]
fn a_lost_reply_to_create_makes_exactly_one_pool() {
    let world = World::new();
    world
        .sandbox
        .inject(When::operation(CREATE), Fault::LostReply);
    let apply = world.apply(&pool(EVERY_AWS_FIELD));
    assert_eq!(apply.write_operations(), [CREATE]);
    assert_eq!(pools(&world)[0]["instance_pool_id"], world.state().id(WARM));
}

#[test]
fn a_create_that_never_arrived_is_sent_again() {
    let world = World::new();
    world
        .sandbox
        .inject(When::operation(CREATE), Fault::Unavailable);
    assert_eq!(world.apply(&pool("")).write_operations(), [CREATE; 2]);
    assert_eq!(pools(&world).len(), 1);
}

#[test]
fn an_identical_namesake_is_not_adopted_even_when_the_refusal_is_lost() {
    let world = World::new();
    let theirs = create_outside(&world, "warm", json!({}));
    for lost in [0, 1] {
        world
            .sandbox
            .inject(When::operation(CREATE).times(lost), Fault::LostReply);
        world
            .apply_error(&pool(""))
            .errors()
            .expect(&["already exists", &theirs, "import it"]);
        assert_eq!(world.state().addresses(), [""; 0]);
    }
}

#[test]
fn a_different_namesake_made_during_the_apply_is_not_adopted() {
    let world = World::new();
    let census = world
        .sandbox
        .hold(When::operation("instance-pools/list"), Moment::AfterWork);
    world
        .sandbox
        .inject(When::operation(CREATE), Fault::LostReply);
    let running = world.start_apply(&pool(""));
    census.wait_for_request();
    create_outside(&world, "warm", json!({"min_idle_instances": 7}));
    census.release();

    running
        .finish()
        .failed()
        .errors()
        .expect(&["already exists"]);
    assert_eq!(world.state().addresses(), [""; 0]);
}

#[test]
fn two_resources_cannot_share_one_pool() {
    let world = World::new();
    world
        .sandbox
        .inject(When::operation(CREATE).always(), Fault::LostReply);
    world
        .apply_error(&pool("count = 2"))
        .errors()
        .expect(&["same name"]);
    assert_eq!(
        (world.state().addresses().len(), pools(&world).len()),
        (1, 1)
    );
}

#[test]
fn a_create_that_cannot_be_confirmed_is_found_by_the_next_plan() {
    let world = World::new();
    world
        .sandbox
        .inject(When::operation(CREATE), Fault::LostReply);
    let down = refusal(400, "BAD_REQUEST", "Down for maintenance.");
    world
        .sandbox
        .inject(When::operation("instance-pools/list").nth(2), down);
    world
        .apply_error(&pool(""))
        .errors()
        .expect(&["may exist", "Down for maintenance"]);

    let stray = pools(&world)[0]["instance_pool_id"].clone();
    let apply = world.apply(&pool(""));
    assert_eq!(
        apply.body("instance-pools/delete")["instance_pool_id"],
        stray
    );
    assert_eq!(pools(&world).len(), 1);
}

#[test]
fn a_lost_pool_is_recognised_although_the_reply_omits_its_zeros() {
    let world = world_on(Flavour::Gcp);
    world
        .sandbox
        .inject(When::operation(CREATE), Fault::LostReply);
    let search = world.sandbox.hold(
        When::operation("instance-pools/list").nth(2),
        Moment::BeforeWork,
    );
    let config = pool("enable_elastic_disk = false\ngcp_attributes { local_ssd_count = 0 }");
    let running = world.start_apply(&config);
    search.wait_for_request();
    let id = pools(&world)[0]["instance_pool_id"].clone();
    change_outside(&world, id.as_str().unwrap(), |pool| {
        for name in ["enable_elastic_disk", "gcp_attributes"] {
            pool.as_object_mut().unwrap().remove(name);
        }
    });
    search.release();

    assert_eq!(running.finish().succeeded().write_operations(), [CREATE]);
    assert_eq!(id, world.state().id(WARM));
    world.plan(&config).assert_empty();
}

#[test]
fn without_the_right_to_list_an_unconfirmed_create_is_settled_by_hand() {
    let world = World::new();
    world
        .sandbox
        .inject(When::operation(CREATE), Fault::LostReply);
    let denied = refusal(403, "PERMISSION_DENIED", "No listing.");
    world
        .sandbox
        .inject(When::operation("instance-pools/list").always(), denied);
    world.apply_error(&pool("")).errors().expect(&["may exist"]);
    world.plan_error(&pool("")).errors().expect(&[
        "No listing",
        "state rm",
        "import it if it exists",
    ]);

    world.run(&["state", "rm", WARM]).succeeded();
    let id = pools(&world)[0]["instance_pool_id"].clone();
    world.import(&pool(""), WARM, id.as_str().unwrap());
    assert_eq!(world.apply(&pool("")).write_operations(), [""; 0]);
}

#[test]
fn a_new_workspace_is_waited_for() {
    let world = World::new();
    let not_ready = refusal(
        400,
        "BAD_REQUEST",
        "Unknown worker environment WorkerEnvId(workerenv-1)",
    );
    world
        .sandbox
        .inject(When::operation(CREATE).times(2), not_ready);
    assert_eq!(world.apply(&pool("")).write_operations(), [CREATE; 3]);
}

#[test]
fn ctrl_c_lets_the_create_in_flight_finish_and_saves_the_pool() {
    let world = World::new();
    let gate = world
        .sandbox
        .hold(When::operation(CREATE), Moment::AfterWork);
    world.start_apply(&pool("")).interrupt_at(gate);
    assert_eq!(pools(&world)[0]["instance_pool_id"], world.state().id(WARM));
    world.plan(&pool("")).assert_empty();
}

#[test]
fn ctrl_c_ends_a_wait_for_throttling() {
    let world = World::new();
    let gate = world
        .sandbox
        .hold(When::operation("instance-pools/list"), Moment::AfterWork);
    world.sandbox.inject(
        When::operation(CREATE),
        Fault::Throttled { retry_after: 3600 },
    );
    let mut running = world.start_apply(&pool(""));
    gate.wait_for_request();
    gate.release();
    while world
        .sandbox
        .writes()
        .iter()
        .all(|write| write.status.is_none())
    {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    running.interrupt();

    running
        .finish()
        .failed()
        .errors()
        .expect(&["Interrupted", "Too many requests"]);
    assert_eq!(
        (world.state().addresses().len(), pools(&world).len()),
        (0, 0)
    );
}

#[test]
fn a_failed_read_is_an_error_and_leaves_state_alone() {
    let world = World::new();
    world.apply(&pool(""));
    let replies = [
        (
            refusal(403, "PERMISSION_DENIED", "No access to this pool."),
            "No access to this pool",
        ),
        (
            Fault::Reply(Reply::text(404, "text/html", "<h1>Not\nFound</h1>")),
            "Not Found",
        ),
        (Fault::Reply(Reply::ok(json!({}))), "does not describe pool"),
    ];
    for (fault, reason) in replies {
        world
            .sandbox
            .inject(When::operation("instance-pools/get"), fault);
        world
            .apply_error(&pool(""))
            .errors()
            .expect(&["Could not read instance pool \"warm\"", reason]);
        assert_eq!(world.state().addresses(), [WARM]);
    }
}

#[test]
fn state_holds_the_truth_after_an_edit_that_was_refused_or_ignored() {
    let world = World::new();
    world.apply(&pool("max_capacity = 5"));
    let replies = [
        (
            refusal(400, "INVALID_PARAMETER_VALUE", "Over quota."),
            "Over quota",
        ),
        (
            Fault::Reply(Reply::ok(json!({}))),
            "does not show the new max_capacity",
        ),
    ];
    for (fault, reason) in replies {
        world
            .sandbox
            .inject(When::operation("instance-pools/edit"), fault);
        world
            .apply_error(&pool("max_capacity = 6"))
            .errors()
            .expect(&[reason]);
        assert_eq!(world.state().attributes(WARM)["max_capacity"], 5);
    }
}

#[test]
fn a_failed_read_back_does_not_taint_a_new_pool() {
    let world = World::new();
    world.sandbox.inject(
        When::operation("instance-pools/get"),
        refusal(403, "PERMISSION_DENIED", "Not yet."),
    );
    let config = pool("aws_attributes {}");
    world
        .apply(&config)
        .warnings()
        .expect(&["Could not read instance pool \"warm\" back"]);
    assert_eq!(
        world.plan_with(&config, &["-refresh=false"]).action(WARM),
        Action::NoOp
    );
}

#[test]
fn a_setting_that_the_service_overrides_at_create_earns_a_warning() {
    let world = World::new();
    let gate = world
        .sandbox
        .hold(When::operation(CREATE), Moment::AfterWork);
    let running = world.start_apply(&pool("enable_elastic_disk = false"));
    gate.wait_for_request();
    let id = pools(&world)[0]["instance_pool_id"].clone();
    change_outside(&world, id.as_str().unwrap(), |pool| {
        pool["enable_elastic_disk"] = json!(true)
    });
    gate.release();
    running
        .finish()
        .succeeded()
        .warnings()
        .expect(&["\"warm\"", "enable_elastic_disk"]);
}
