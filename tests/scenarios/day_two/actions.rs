//! The five actions, on clusters that are not in state.

use std::thread;

use sparkfleet::sandbox::{Fault, Moment, Reply, When};

use super::*;

const START: &str = "databricks_cluster_start";
const STOP: &str = "databricks_cluster_stop";
const RESTART: &str = "databricks_cluster_restart";
const DATAPROC_START: &str = "dataproc_cluster_start";
const DATAPROC_STOP: &str = "dataproc_cluster_stop";
const ETL: &str = "name = \"etl\"";

/// A running cluster in each cloud, and the Databricks one's id and `config`.
fn running_clusters() -> (World, String, String) {
    let world = world();
    let cluster =
        json!({"spark_version": "16.4.x-scala2.12", "node_type_id": "i3.xlarge", "num_workers": 1});
    let created = world.sandbox.databricks("clusters/create", cluster);
    let id = created["cluster_id"].as_str().unwrap().to_owned();
    world.sandbox.with(|cloud: &mut Dataproc, context| {
        let cluster = json!({"clusterName": "etl", "config": {}});
        cloud.create(&cluster, context).unwrap();
    });
    let config = format!("cluster_id = {id:?}");
    (world, id, config)
}

fn action(kind: &str, name: &str, config: &str) -> String {
    format!("action {kind:?} {name:?} {{\nprovider = sparkfleet\nconfig {{\n{config}\n}}\n}}\n")
}

fn invoke(world: &World, kind: &str, config: &str) -> Step {
    let flag = format!("-invoke=action.{kind}.it");
    world.step(
        &action(kind, "it", config),
        &["apply", "-auto-approve", &flag],
    )
}

fn progress(step: &Step) -> Vec<String> {
    let events = step.events("action_progress");
    let line = |event: &Value| event["hook"]["message"].as_str().unwrap().to_owned();
    events.iter().map(line).collect()
}

#[test]
fn databricks_actions_report_progress_wait_for_the_result_and_skip_what_is_done() {
    let (world, id, config) = running_clusters();
    world.set_pace(NOTICEABLE);
    for (kind, route, passing, end) in [
        (STOP, "clusters/delete", "TERMINATING", "TERMINATED"),
        (START, "clusters/start", "PENDING", "RUNNING"),
        // The sandbox reads as RUNNING for the first half of this.
        (RESTART, "clusters/restart", "RUNNING", "RUNNING"),
    ] {
        let step = invoke(&world, kind, &config).succeeded();
        assert_eq!(step.write_operations(), [route]);
        assert_eq!(world.databricks_state(&id), end);
        let lines = progress(&step);
        assert!(lines[1].contains(&format!("It was {passing}")), "{step}");
        assert_eq!(*lines.last().unwrap(), format!("Cluster {id} is {end}."));
        if kind != RESTART {
            let again = invoke(&world, kind, &config).succeeded();
            assert_eq!(again.write_operations(), NOTHING);
        }
    }
    let cluster = world.call("clusters/get", &id);
    assert_eq!(world.restarts(&id), 1);
    assert_ne!(cluster["last_restarted_time"], cluster["start_time"]);
}

#[test]
fn dataproc_actions_report_progress_wait_for_the_result_and_skip_what_is_done() {
    let (world, ..) = running_clusters();
    world.set_pace(NOTICEABLE);
    let placed = format!("{ETL}\nproject = \"sandbox-project\"\nregion = \"\"");
    for (kind, config, route, end) in [
        (DATAPROC_STOP, ETL, "clusters.stop", "STOPPED"),
        (DATAPROC_START, &placed, "clusters.start", "RUNNING"),
    ] {
        let step = invoke(&world, kind, config).succeeded();
        assert_eq!(step.write_operations(), [route]);
        assert!(step.body(route)["clusterUuid"].is_string());
        assert_eq!(world.dataproc_state("etl"), end);
        let last = format!("Cluster \"etl\" is {end}.");
        assert_eq!(progress(&step).last(), Some(&last));
        let again = invoke(&world, kind, config).succeeded();
        assert_eq!(again.write_operations(), NOTHING);
    }
    assert_eq!(crate::dataproc::request_faults(&world), NOTHING);
}

#[test]
fn an_action_waits_out_other_work_and_says_so_while_it_waits() {
    let (world, id, config) = running_clusters();
    world.set_pace(ENDLESS);
    world.call("clusters/delete", &id);
    world.set_dataproc_state("etl", "UPDATING");
    world.set_pace(Duration::ZERO);
    let triggers = [(START, &*config), (DATAPROC_STOP, ETL)].map(|(kind, config)| {
        action(kind, "it", config) + &trigger(kind, "after_create", &format!("action.{kind}.it"))
    });

    let mut apply = world.start_apply(&triggers.concat());
    apply.wait_until_it_says("It was TERMINATING");
    apply.wait_until_it_says("It was UPDATING");
    assert!(world.sandbox.writes().is_empty());
    world.sandbox.advance(ENDLESS);
    world.set_dataproc_state("etl", "RUNNING");

    apply.finish().succeeded();
    assert_eq!(world.databricks_state(&id), "RUNNING");
    assert_eq!(world.dataproc_state("etl"), "STOPPED");
}

fn trigger(name: &str, event: &str, action: &str) -> String {
    format!(
        "resource \"terraform_data\" {name:?} {{
           lifecycle {{
             action_trigger {{
               events  = [{event}]
               actions = [{action}]
             }}
           }}
         }}\n"
    )
}

#[test]
fn a_value_that_is_unknown_at_plan_is_used_and_checked_at_apply() {
    let (world, id, _) = running_clusters();
    let config = |name: &str, id: &str| {
        let source = format!("resource \"terraform_data\" \"{name}_id\" {{ input = {id:?} }}\n");
        let config = format!("cluster_id = terraform_data.{name}_id.output");
        let address = format!("action.{STOP}.{name}");
        source + &action(STOP, name, &config) + &trigger(name, "before_create", &address)
    };
    let apply = world.apply_error(&(config("good", &id) + &config("bad", "a/b")));
    apply.errors().expect(&["Invalid cluster_id"]);
    assert_eq!(apply.write_operations(), ["clusters/delete"]);
}

#[test]
fn a_restart_that_a_resize_got_ahead_of_is_sent_again() {
    let (world, id, config) = running_clusters();
    let restart = When::operation("clusters/restart");
    let gate = world.sandbox.hold(restart, Moment::BeforeWork);
    let step = thread::scope(|scope| {
        let step = scope.spawn(|| invoke(&world, RESTART, &config));
        gate.wait_for_request();
        world.set_pace(ENDLESS);
        let resize = json!({"cluster_id": id, "num_workers": 2});
        world.sandbox.databricks("clusters/resize", resize);
        world.set_pace(Duration::ZERO);
        let enough = world.sandbox.requests().len() + 2;
        gate.release();
        while !step.is_finished() && world.sandbox.requests().len() < enough {
            thread::sleep(Duration::from_millis(10));
        }
        world.sandbox.advance(ENDLESS);
        step.join().unwrap()
    });
    assert_eq!(step.succeeded().writes().len(), 2);
    assert_eq!(world.restarts(&id), 1);
}

#[test]
fn a_read_that_lags_behind_a_start_is_no_failure() {
    let (world, id, config) = running_clusters();
    world.call("clusters/delete", &id);
    let stale = Fault::Reply(Reply::ok(world.call("clusters/get", &id)));
    let reads = When::operation("clusters/get").times(4);
    world.sandbox.inject(reads, stale);
    let start = invoke(&world, START, &config).succeeded();
    assert_eq!(start.write_operations(), ["clusters/start"]);
    assert_eq!(
        *progress(&start).last().unwrap(),
        format!("Cluster {id} is RUNNING.")
    );
}

#[test]
fn an_action_that_fails_says_why_and_is_not_tried_again() {
    let (world, id, config) = running_clusters();
    let fails = |kind, config: &str, phrase, writes: &[&str]| {
        let step = invoke(&world, kind, config).failed();
        step.errors().expect(&[phrase]);
        assert_eq!(step.write_operations(), writes, "{step}");
    };
    fails(START, "cluster_id = \"0-0-x\"", "no cluster 0-0-x", &[]);
    let elsewhere = format!("{ETL}\nregion = \"europe-west1\"");
    fails(DATAPROC_STOP, &elsewhere, "europe-west1/clusters/etl", &[]);

    let denial = json!({"error_code": "PERMISSION_DENIED", "message": "Needs CAN_RESTART"});
    let denial = Fault::Reply(Reply::json(403, denial));
    world.sandbox.inject(When::write(), denial);
    fails(STOP, &config, "Needs CAN_RESTART", &["clusters/delete"]);

    world.run_out_of_capacity(true);
    fails(RESTART, &config, "STOCKOUT", &["clusters/restart"]);
    fails(RESTART, &config, "only a running cluster can restart", &[]);
    world.sandbox.inject(When::write(), Fault::LostReply);
    fails(START, &config, "STOCKOUT", &["clusters/start"]);
    assert_eq!(world.databricks_state(&id), "TERMINATED");

    world.dataproc(|cloud| cloud.fail_next_operation("A VM would not stop."));
    fails(DATAPROC_STOP, ETL, "would not stop", &["clusters.stop"]);
    fails(DATAPROC_START, ETL, "-replace", &["clusters.start"]);
}

#[test]
fn a_malformed_config_is_refused_at_validation() {
    let cases = [
        (START, "cluster_id = \"\"", "Invalid cluster_id"),
        (STOP, "cluster_id = null", "Invalid cluster_id"),
        (DATAPROC_START, "name = \"a:stop\"", "Invalid name"),
        (
            DATAPROC_STOP,
            "name = \"a\"\nregion = \"../b\"",
            "Invalid region",
        ),
    ];
    let config = cases.map(|(kind, config, _)| action(kind, "it", config));
    let errors = world().validate(&config.concat()).errors();
    assert_eq!(errors.len(), cases.len(), "{errors:#?}");
    for (.., summary) in cases {
        errors.expect(&[summary]);
    }
}

#[test]
fn read_only_refuses_an_action_that_needs_a_write() {
    let (world, _, config) = running_clusters();
    world.set_env("SPARKFLEET_READ_ONLY", "true");
    for (kind, config) in [(RESTART, &*config), (DATAPROC_STOP, ETL)] {
        let step = invoke(&world, kind, config).failed();
        step.errors().expect(&["SPARKFLEET_READ_ONLY"]);
    }
    invoke(&world, START, &config).succeeded();
    assert!(world.sandbox.writes().is_empty());
}
