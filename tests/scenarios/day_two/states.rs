//! `initial_state` and `desired_state`, on a cluster in each cloud at once.

use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;
use crate::harness::{Action, Plan};

const DATABRICKS: &str = "databricks_cluster.etl";
const DATAPROC: &str = "dataproc_cluster.etl";
const BOTH: [&str; 2] = [DATABRICKS, DATAPROC];
const RUNNING: &str = "desired_state = \"running\"";
const STOPPED: &str = "desired_state = \"stopped\"";
const UP: [&str; 2] = ["RUNNING", "RUNNING"];
const DOWN: [&str; 2] = ["TERMINATED", "STOPPED"];

fn databricks(name: &str, body: &str) -> String {
    format!(
        "resource \"databricks_cluster\" {name:?} {{
           provider      = sparkfleet
           cluster_name  = {name:?}
           spark_version = \"16.4.x-scala2.12\"
           node_type_id  = \"i3.xlarge\"
           {body}
         }}\n"
    )
}

fn dataproc(name: &str, body: &str) -> String {
    format!(
        "resource \"dataproc_cluster\" {name:?} {{\nprovider = sparkfleet\nname = {name:?}\n{body}\n}}\n"
    )
}

fn sized(workers: u32, body: &str) -> String {
    let group = format!("cluster_config {{\nworker_config {{ num_instances = {workers} }}\n}}");
    databricks("etl", &format!("num_workers = {workers}\n{body}"))
        + &dataproc("etl", &format!("{group}\n{body}"))
}

fn both(body: &str) -> String {
    sized(3, body)
}

/// With an edit that would restart the Databricks cluster, and a patch of the Dataproc one.
fn edited(config: &str) -> String {
    config.replace("16.4.x", "17.3.x").replace(
        "cluster_config {",
        "labels = { a = \"b\" }\ncluster_config {",
    )
}

fn live(world: &World) -> [Value; 2] {
    let id = world.state().id(DATABRICKS);
    [world.databricks_state(&id), world.dataproc_state("etl")]
}

fn start_by_hand(world: &World) {
    world.call("clusters/start", &world.state().id(DATABRICKS));
    world.set_dataproc_state("etl", "RUNNING");
}

fn stop_by_hand(world: &World) {
    world.call("clusters/delete", &world.state().id(DATABRICKS));
    world.set_dataproc_state("etl", "STOPPED");
}

#[track_caller]
fn assert_updates(plan: &Plan, disruption: &str) {
    for address in BOTH {
        assert_eq!(plan.action(address), Action::Update, "{address}");
        assert_eq!(plan.after(address)["disruption"], disruption, "{address}");
    }
}

#[track_caller]
fn assert_writes(step: &Step, databricks: &[&str], dataproc: &[&str]) {
    assert_eq!(writes_to(step, "databricks"), databricks, "{step}");
    assert_eq!(writes_to(step, "dataproc"), dataproc, "{step}");
}

#[test]
fn initial_state_acts_only_in_a_create() {
    let world = world_of(Cli::Tofu);
    world.set_pace(NOTICEABLE);
    let extras = "is_pinned = true\nno_wait = true\nlibrary { jar = \"/a.jar\" }\nnum_workers";
    let config = |body| both(body).replace("num_workers", extras);
    let stopped = config("initial_state = \"stopped\"");
    assert_writes(
        &world.apply(&stopped),
        &[
            "clusters/create",
            "clusters/pin",
            "libraries/install",
            "clusters/delete",
        ],
        &["clusters.create", "clusters.stop"],
    );
    assert_eq!(live(&world), DOWN);
    assert_eq!(
        BOTH.map(|it| world.state().attributes(it)["state"].take()),
        DOWN
    );

    world.set_pace(Duration::ZERO);
    assert_writes(
        &world.apply(&config("initial_state = \"running\"")),
        &[],
        &[],
    );
    start_by_hand(&world);
    assert_writes(&world.apply(&stopped), &[], &[]);
    assert_eq!(live(&world), UP);

    let replace = BOTH.map(|address| format!("-replace={address}"));
    world
        .plan_with(&stopped, &[&replace[0], &replace[1]])
        .apply();
    assert_eq!(live(&world), DOWN);
}

#[test]
fn desired_state_is_held_by_every_apply() {
    let world = world_of(Cli::OldestTerraform);
    world.apply(&both(STOPPED));
    assert_eq!(live(&world), DOWN);

    start_by_hand(&world);
    let plan = world.plan(&both(STOPPED));
    assert_updates(&plan, "restart");
    for address in BOTH {
        assert_eq!(plan.before(address)["desired_state"], "running");
        let warnings = plan.warnings().about(address);
        warnings.expect(&["This plan will stop", "Because of: desired_state."]);
    }
    assert_writes(&plan.apply(), &["clusters/delete"], &["clusters.stop"]);

    let plan = world.plan(&both(RUNNING));
    assert_updates(&plan, "none");
    assert!(plan.warnings().is_empty(), "{:?}", plan.warnings());
    assert_writes(&plan.apply(), &["clusters/start"], &["clusters.start"]);
    assert_eq!(live(&world), UP);

    stop_by_hand(&world);
    for body in ["", STOPPED] {
        assert_writes(&world.apply(&both(body)), &[], &[]);
    }
}

#[test]
fn a_cluster_on_its_way_to_a_state_counts_as_there() {
    let world = world();
    world.apply(&both(RUNNING));
    let id = world.state().id(DATABRICKS);
    world.set_pace(ENDLESS);
    world.call("clusters/restart", &id);
    world.sandbox.advance(ENDLESS * 3 / 4);
    world.set_dataproc_state("etl", "STARTING");
    world.plan(&both(RUNNING)).assert_empty();

    world.call("clusters/delete", &id);
    world.set_dataproc_state("etl", "STOPPING");
    assert_writes(&world.apply(&both(STOPPED)), &[], &[]);
    assert_eq!(live(&world), ["TERMINATING", "STOPPING"]);
}

#[test]
fn beside_other_changes_nothing_restarts_and_dataproc_is_patched_while_it_runs() {
    let world = world();
    world.apply(&sized(4, ""));
    let id = world.state().id(DATABRICKS);
    let patch = "clusters.patch";

    let stop = world.apply(&edited(&sized(4, STOPPED)));
    assert_writes(
        &stop,
        &["clusters/delete", "clusters/edit"],
        &[patch, "clusters.stop"],
    );

    let plan = world.plan(&edited(&sized(3, STOPPED)));
    plan.warnings()
        .expect(&["cannot take this change", "desired_state"]);
    let stays = plan.try_apply().failed();
    assert_eq!(stays.errors().only().address, DATAPROC);
    assert_writes(&stays, &["clusters/edit"], &[]);
    assert_eq!(live(&world), DOWN);

    // A smaller cluster that was not running loses no work.
    let plan = world.plan(&edited(&sized(2, RUNNING)));
    assert_updates(&plan, "none");
    assert!(plan.warnings().is_empty(), "{:?}", plan.warnings());
    assert_writes(
        &plan.apply(),
        &["clusters/edit", "clusters/start"],
        &["clusters.start", patch],
    );
    assert_eq!(world.restarts(&id), 0);

    let plan = world.plan(&edited(&sized(3, RUNNING)));
    stop_by_hand(&world);
    plan.apply();
    assert_eq!(live(&world), UP);
}

#[test]
fn a_start_waits_for_the_libraries() {
    let world = world();
    world.apply(&databricks("etl", &format!("num_workers = 1\n{STOPPED}")));
    let body = format!("num_workers = 1\n{RUNNING}\nlibrary {{ jar = \"/does-not-exist.jar\" }}");
    let apply = world.apply_error(&databricks("etl", &body));
    apply.errors().expect(&["failed to install"]);
}

#[test]
fn an_apply_does_not_stop_or_shrink_what_its_plan_saw_stopped() {
    let world = world();
    world.apply(&both(STOPPED));
    let pinned = edited(&both(STOPPED))
        .replace("17.3.x-scala2.12\"", "16.4.x-scala2.12\"\nis_pinned = true");
    for config in [pinned, sized(2, RUNNING)] {
        stop_by_hand(&world);
        let plan = world.plan(&config);
        assert_updates(&plan, "none");
        start_by_hand(&world);
        let apply = plan.try_apply().failed();
        for address in BOTH {
            apply.errors().about(address).expect(&["Plan again"]);
        }
        assert_writes(&apply, &[], &[]);
    }
}

#[test]
fn a_stop_counts_as_a_restart_even_while_it_is_unknown() {
    let world = world();
    world.apply(&both(""));
    let unknown = |name: &str, body: &str| {
        both(&format!(
            "desired_state = terraform_data.{name}.output\n{body}"
        )) + &format!("resource \"terraform_data\" {name:?} {{ input = {name:?} }}")
    };
    let limit = "max_disruption = \"shrink\"";
    for (config, summary) in [
        (both(&format!("{STOPPED}\n{limit}")), "would stop"),
        (unknown("running", limit), "could stop"),
    ] {
        let errors = world.plan_error(&config).errors();
        for address in BOTH {
            let phrases = [summary, "Because of: desired_state.", "\"restart\""];
            errors.about(address).expect(&phrases);
        }
    }

    let plan = world.plan(&unknown("running", ""));
    assert_eq!(
        BOTH.map(|it| &plan.unknown(it)["disruption"]),
        [true; 2].map(Value::from).each_ref()
    );
    assert_writes(&plan.apply(), &[], &[]);
    world.apply(&unknown("stopped", ""));
    assert_eq!(live(&world), DOWN);
}

#[test]
fn a_start_that_fails_is_sent_once_and_planned_again() {
    let world = world();
    world.apply(&both(STOPPED));
    world.run_out_of_capacity(true);
    world.dataproc(|cloud| cloud.fail_next_operation("The zone has no capacity."));
    let apply = world.apply_error(&both(RUNNING));
    for address in BOTH {
        apply.errors().about(address).expect(&["capacity"]);
    }
    assert_writes(&apply, &["clusters/start"], &["clusters.start"]);
    assert_updates(&world.plan(&both(RUNNING)), "none");
}

#[test]
fn a_new_cluster_that_could_not_be_stopped_is_in_state() {
    let world = world();
    let denial = json!({"error_code": "PERMISSION_DENIED", "message": "Not now"});
    let denial = Fault::Reply(Reply::json(403, denial));
    world
        .sandbox
        .inject(When::operation("clusters/delete"), denial);
    let ssds = "disk_config { num_local_ssds = 1 }";
    let config = both(STOPPED).replace("{ num_instances = 3 }", &format!("{{\n{ssds}\n}}"));

    let apply = world.apply_error(&config);
    apply
        .warnings()
        .expect(&["may refuse to stop", "local SSDs"]);
    for address in BOTH {
        apply.errors().about(address).expect(&["is in state"]);
        assert!(world.state().is_tainted(address));
    }
}

#[test]
fn a_new_cluster_that_could_not_be_pinned_is_still_stopped() {
    let world = world();
    world
        .sandbox
        .with(|cloud: &mut Databricks, _| cloud.quirks.not_admin = true);
    let body = format!("num_workers = 1\nis_pinned = true\n{STOPPED}");
    world
        .apply_error(&databricks("etl", &body))
        .errors()
        .expect(&["admins"]);
    assert_eq!(
        world.databricks_state(&world.state().id(DATABRICKS)),
        DOWN[0]
    );
}

#[test]
fn another_value_or_both_attributes_are_refused() {
    let world = world();
    world.apply(&both(""));
    for (body, phrase) in [
        ("desired_state = \"RUNNING\"", "Invalid desired_state"),
        ("initial_state = \"paused\"", "Invalid initial_state"),
        (
            "initial_state = \"running\"\ndesired_state = \"running\"",
            "initial_state and desired_state exclude",
        ),
        ("state = \"STOPPED\"", "write desired_state"),
    ] {
        let errors = world.plan_error(&both(body)).errors();
        let count = errors.iter().filter(|it| it.mentions(phrase)).count();
        assert_eq!(count, 2, "{errors:#?}");
    }
}
