//! Whatever happens during a create, there is one cluster and state knows it.

use sparkfleet::sandbox::{Fault, Moment, Reply, When};

use super::*;
use crate::harness::Action;

fn on_create() -> When {
    When::operation("clusters/create")
}

fn twins(count: usize) -> String {
    etl(&format!("count = {count}"))
}

fn twin_ids(world: &World) -> Vec<String> {
    let state = world.state();
    let mut ids: Vec<_> = state
        .addresses()
        .iter()
        .map(|twin| state.id(twin))
        .collect();
    ids.sort();
    ids
}

#[test]
fn create_waits_for_the_cluster_and_its_libraries() {
    let world = workspace();
    world.set_pace(NOTICEABLE);

    let apply = world
        .try_apply(&etl(&format!("is_pinned = true\n{}", pypi("tqdm"))))
        .succeeded();

    assert_eq!(world.packages("etl"), ["tqdm INSTALLED"]);
    assert_eq!(
        apply.write_operations(),
        ["clusters/create", "clusters/pin", "libraries/install"]
    );
    let (state, id) = (world.state().attributes(ETL), world.id("etl"));
    assert_eq!([&state["state"], &state["cluster_id"]], ["RUNNING", &id]);
    assert_eq!(
        state["url"],
        format!(
            "{}/#setting/clusters/{id}/configuration",
            world.sandbox.url()
        )
    );
    assert_eq!(state["default_tags"]["ClusterName"], "etl");
}

#[test]
fn no_wait_returns_while_the_cluster_is_pending() {
    let world = workspace();
    world.set_pace(ENDLESS);

    world.apply(&etl(&format!("no_wait = true\n{}", pypi("tqdm"))));

    assert_eq!(world.state().attributes(ETL)["state"], "PENDING");
    assert_eq!(world.packages("etl"), ["tqdm PENDING"]);
}

#[test]
fn a_failed_start_library_or_pin_leaves_the_cluster_in_state() {
    let world = workspace();
    world.set_quirks(|quirks| {
        quirks.out_of_capacity.insert("r6id.8xlarge".into());
        quirks.not_admin = true;
    });
    let config = |package: &str| {
        bare("etl", "node_type_id = \"r6id.8xlarge\"")
            + &cluster("library", &pypi(package))
            + &cluster("pin", "is_pinned = true")
    };

    let errors = world.apply_error(&config("does-not-exist")).errors();

    errors.expect(&[
        "Cluster \"etl\" did not start",
        "CLOUD_PROVIDER_RESOURCE_STOCKOUT",
        "No r6id.8xlarge capacity",
        "tainted",
    ]);
    errors.expect(&["pypi:does-not-exist", "could not be found"]);
    errors.expect(&["is_pinned", "Only workspace admins"]);
    let state = world.state();
    assert!(
        ["etl", "library", "pin"]
            .iter()
            .all(|name| state.is_tainted(&address(name)))
    );

    world.set_quirks(|quirks| *quirks = Quirks::default());
    world.apply(&config("tqdm"));
    assert_eq!(world.cluster_ids(), twin_ids(&world));
}

#[test]
fn a_time_limit_leaves_the_cluster_in_state() {
    let world = workspace();
    world.set_pace(ENDLESS);

    let apply = world.apply_error(&etl("timeouts { create = \"1s\" }"));

    apply
        .errors()
        .expect(&["Timed out after 1s", "to start", "PENDING"]);
    assert_eq!(world.cluster_ids(), [world.id("etl")]);
}

#[test]
fn ctrl_c_leaves_the_cluster_in_state() {
    for operation in ["clusters/create", "clusters/get"] {
        let world = workspace();
        world.set_pace(ENDLESS);
        let gate = world
            .sandbox
            .hold(When::operation(operation), Moment::AfterWork);

        world.start_apply(&etl("")).interrupt_at(gate).failed();

        assert_eq!(world.cluster_ids(), [world.id("etl")]);
        assert!(world.state().is_tainted(ETL));
    }
}

#[test]
fn equal_bodies_with_lost_replies_make_one_cluster_each() {
    for ignores_token in [true, false] {
        let world = workspace();
        world.set_quirks(|quirks| quirks.ignores_idempotency_token = ignores_token);
        world.sandbox.inject(on_create().nth(2), Fault::LostReply);
        world.sandbox.inject(on_create().nth(3), Fault::Unavailable);
        world
            .sandbox
            .inject(on_create().nth(4), Fault::TruncatedReply);
        world
            .sandbox
            .inject(on_create().nth(5), Fault::UnavailableAfterWork);

        world.apply(&twins(5));

        assert_eq!(world.cluster_ids().len(), 5);
        assert_eq!(world.cluster_ids(), twin_ids(&world));
    }
}

#[test]
fn an_older_twin_and_a_colleagues_namesake_are_never_adopted() {
    let world = workspace();
    world.apply(&twins(1));
    // The search comes after the list of pins, and those that the plan and the apply make first.
    let search = When::operation("clusters/list").nth(4);
    let gate = world.sandbox.hold(search, Moment::BeforeWork);
    world.sandbox.inject(on_create(), Fault::Unavailable);

    let running = world.start_apply(&twins(2));
    gate.wait_for_request();
    let theirs = world.create(
        "etl",
        json!({"node_type_id": "i3.xlarge", "num_workers": 0}),
    );
    world.sandbox.with(|cloud: &mut Databricks, _| {
        cloud.clusters.get_mut(&theirs).unwrap().creator = "colleague@example.com".into();
    });
    gate.release();
    running.finish().succeeded();

    let mut ours = world.cluster_ids();
    ours.retain(|id| *id != theirs);
    assert_eq!(twin_ids(&world), ours);
}

#[test]
fn a_lost_cluster_is_found_although_the_clocks_differ() {
    let world = workspace();
    world.set_quirks(|quirks| quirks.ignores_idempotency_token = true);
    let older = world.create(
        "etl",
        json!({"node_type_id": "i3.xlarge", "num_workers": 0}),
    );
    world.sandbox.advance(Duration::from_secs(2 * 3600));
    world.sandbox.inject(on_create(), Fault::LostReply);

    world.apply(&etl(""));

    assert_eq!(world.cluster_ids(), [older, world.id("etl")]);
}

#[test]
fn a_cluster_that_could_not_be_looked_for_is_found_by_the_next_plan() {
    let world = workspace();
    world.set_quirks(|quirks| quirks.ignores_idempotency_token = true);
    world.sandbox.inject(on_create().nth(2), Fault::LostReply);
    let outage = Reply::json(
        400,
        json!({"error_code": "BAD_REQUEST", "message": "Listing is off."}),
    );
    world.sandbox.inject(
        // The plan and the apply each list once before any create.
        When::operation("clusters/list").nth(3).always(),
        Fault::Reply(outage),
    );

    let errors = world.apply_error(&twins(3)).errors();
    errors.expect(&["may exist"]);
    errors.expect(&["could be mistaken for it"]);
    world.sandbox.clear_faults();

    let plan = world.plan(&twins(3));
    let mut actions: Vec<_> = plan.actions().into_values().collect();
    actions.sort_by_key(|action| *action == Action::Replace);
    assert_eq!(actions, [Action::Create, Action::Replace]);
    plan.apply();
    assert_eq!(world.cluster_ids(), twin_ids(&world));
}

#[test]
fn a_new_workspace_that_is_not_ready_is_asked_again() {
    let world = workspace();
    let not_ready = json!({"error_code": "BAD_REQUEST", "message": "Unknown worker environment WorkerEnvId(7)"});
    world.sandbox.inject(
        on_create().times(2),
        Fault::Reply(Reply::json(400, not_ready)),
    );

    let creates = world.apply(&etl("")).bodies("clusters/create");

    assert_eq!(creates.len(), 3);
    assert_eq!(world.cluster_ids().len(), 1);
}

#[test]
fn a_token_written_twice_does_not_put_one_cluster_in_state_twice() {
    let world = workspace();
    let token = "idempotency_token = \"etl\"";

    let apply = world.apply_error(&(etl(token) + &cluster("other", token)));

    apply
        .errors()
        .expect(&["idempotency_token", "already has this token"]);
    assert_eq!(world.cluster_ids(), twin_ids(&world));
}

#[test]
fn a_written_token_yields_neither_the_cluster_being_replaced_nor_a_strangers() {
    let world = workspace();
    let ours = etl("idempotency_token = \"etl\"\nlifecycle { create_before_destroy = true }");
    world.apply(&ours);
    let old = world.id("etl");
    let settings = json!({"node_type_id": "i3.xlarge", "num_workers": 0, "idempotency_token": "x"});
    let theirs = world.create("theirs", settings);

    let config = ours.clone() + &cluster("copied", "idempotency_token = \"x\"");
    let replace = ["apply", "-auto-approve", "-replace", ETL];
    let errors = world.step(&config, &replace).failed().errors();

    errors.expect(&[ETL, &old, "already has this token"]);
    errors.expect(&["copied", &theirs, "already has this token"]);
    assert_eq!(twin_ids(&world), [old.as_str()]);
    assert_eq!(world.cluster_ids(), [old.clone(), theirs]);

    // Without the list, the token cannot be checked, so it is not sent.
    let denial = Reply::json(403, json!({"error_code": "PERMISSION_DENIED"}));
    let on_list = When::operation("clusters/list").always();
    world.sandbox.inject(on_list, Fault::Reply(denial));
    let apply = world.step(&ours, &replace).succeeded();

    apply.warnings().expect(&["idempotency_token was not sent"]);
    assert_ne!(world.id("etl"), old);
    assert_eq!(world.live("etl")["state"], "RUNNING");
}

#[test]
fn a_cluster_is_not_claimed_while_the_workspace_does_not_say_who_is_calling() {
    let world = workspace();
    let denied = json!({"error_code": "PERMISSION_DENIED", "message": "Out of scope"});
    let denied = Fault::Reply(Reply::json(403, denied));
    world.sandbox.inject(When::path("scim").always(), denied);
    world
        .sandbox
        .inject(When::operation("clusters/create"), Fault::LostReply);

    let apply = world.apply_error(&etl(""));

    let [id]: [String; 1] = world.cluster_ids().try_into().unwrap();
    apply
        .errors()
        .expect(&[&id, "may be someone else's", "Out of scope"]);
}
