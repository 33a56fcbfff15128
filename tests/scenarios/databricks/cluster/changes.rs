//! Each change takes the cheapest route, and no restart comes unannounced.

use sparkfleet::sandbox::{Fault, Moment, Reply, When};

use super::*;
use crate::harness::Action;

const AUTOSCALE: &str = "autoscale {\nmin_workers = 1\nmax_workers = 4\n}";

fn with_variable(value: &str) -> String {
    etl(&format!("spark_env_vars = {{ STAGE = {value:?} }}"))
}

#[test]
fn size_and_pin_change_without_a_restart() {
    let world = workspace();
    world.apply(&etl("num_workers = 2"));
    world.set_pace(NOTICEABLE);

    let plan = world.plan(&etl("num_workers = 4\nis_pinned = true"));
    assert_eq!(plan.action(ETL), Action::Update);
    assert!(plan.warnings().is_empty());
    let apply = plan.apply();
    assert_eq!(
        apply.write_operations(),
        ["clusters/pin", "clusters/resize"]
    );
    assert_eq!(
        apply.body("clusters/resize"),
        json!({"cluster_id": world.id("etl"), "num_workers": 4})
    );
    assert_eq!(world.state().attributes(ETL)["state"], "RUNNING");

    let apply = world.apply(&etl(&format!("num_workers = 4\n{AUTOSCALE}")));
    apply
        .warnings()
        .expect(&["num_workers", "autoscale outranks it"]);
    assert_eq!(
        apply.write_operations(),
        ["clusters/unpin", "clusters/resize"]
    );
    let range = json!({"min_workers": 1, "max_workers": 4});
    assert_eq!(
        apply.body("clusters/resize"),
        json!({"cluster_id": world.id("etl"), "autoscale": range})
    );

    world.apply(&etl("num_workers = 3"));
    assert_eq!(world.live("etl")["autoscale"], Value::Null);
    assert_eq!(world.restarts("etl"), 0);
}

#[test]
fn an_edit_is_announced_and_restarts_once_whatever_else_changes() {
    let world = workspace();
    world.apply(&etl(&format!("{AUTOSCALE}\n{}", pypi("tqdm==1"))));
    world.set_pace(NOTICEABLE);

    let body = format!(
        "{}\n{}custom_tags = {{ team = \"data\" }}\nruntime_engine = \"PHOTON\"",
        AUTOSCALE.replace('4', "8"),
        pypi("tqdm==2")
    );
    let plan = world.plan(&etl(&body));
    let warnings = plan.warnings();
    assert_eq!(
        warnings.only().summary,
        format!(
            "This plan will restart cluster \"etl\" ({})",
            world.id("etl")
        )
    );
    warnings.expect(&["Because of: custom_tags, library, runtime_engine."]);

    let apply = plan.apply();
    assert_eq!(
        apply.write_operations(),
        ["libraries/uninstall", "clusters/edit", "libraries/install"]
    );
    let edit = apply.body("clusters/edit");
    assert_eq!(edit["autoscale"]["max_workers"], 8);
    assert_eq!(edit.get("num_workers"), None);
    assert_eq!(world.restarts("etl"), 1);
    assert_eq!(world.packages("etl"), ["tqdm==2 INSTALLED"]);
}

#[test]
fn an_apply_is_not_fooled_by_the_running_state_just_after_an_edit() {
    let world = workspace();
    world.apply(&with_variable("a"));
    let booted = world.live("etl")["last_restarted_time"].clone();
    world.set_pace(Duration::from_secs(1));

    world.try_apply(&with_variable("b")).succeeded();

    assert_ne!(world.live("etl")["last_restarted_time"], booted);
}

#[test]
fn a_stopped_cluster_stays_stopped_and_earns_no_warning() {
    let world = workspace();
    world.apply(&etl(&format!("num_workers = 1\n{}", pypi("tqdm==1"))));
    world.stop("etl");

    let resized = world.apply(&etl(&format!("num_workers = 2\n{}", pypi("tqdm==1"))));
    assert_eq!(resized.write_operations(), ["clusters/edit"]);

    let swapped = world.apply(&etl(&format!("num_workers = 2\n{}", pypi("tqdm==2"))));
    assert_eq!(
        swapped.write_operations(),
        ["libraries/uninstall", "libraries/install"]
    );

    let edited = world.apply(&etl(&format!(
        "num_workers = 2\nruntime_engine = \"PHOTON\"\n{}",
        pypi("tqdm==2")
    )));
    assert_eq!(edited.write_operations(), ["clusters/edit"]);

    [resized, swapped, edited]
        .iter()
        .for_each(assert_no_restart_warning);
    assert_eq!(world.live("etl")["state"], "TERMINATED");
}

#[test]
fn a_cluster_started_since_the_plan_is_not_restarted() {
    let world = workspace();
    let config = |stage: &str, version: &str, workers: u32| {
        with_variable(stage)
            + &cluster("swapped", &pypi(&format!("tqdm=={version}")))
            + &cluster("resized", &format!("num_workers = {workers}"))
    };
    let names = ["etl", "swapped", "resized"];
    world.apply(&config("a", "1", 1));
    names.iter().for_each(|name| world.stop(name));

    let plan = world.plan(&config("b", "2", 2));
    assert_no_restart_warning(&plan);
    names.iter().for_each(|name| world.start(name));
    let apply = plan.try_apply().failed();

    apply.errors().expect(&[
        ETL,
        "stopped when the plan to change spark_env_vars was made",
        "Plan again",
    ]);
    apply
        .errors()
        .expect(&["swapped", "stopped when the plan to change library"]);
    assert_eq!(apply.write_operations(), ["clusters/resize"]);
    assert_eq!(names.map(|name| world.restarts(name)), [0, 0, 0]);

    let again = world.apply(&config("b", "2", 2));
    let announced = [
        "This plan will restart cluster \"etl\"",
        "This plan will restart cluster \"swapped\"",
    ];
    let mut warned = restart_warnings(&again);
    warned.dedup();
    assert_eq!(warned, announced);
    assert_eq!(names.map(|name| world.restarts(name)), [1, 1, 0]);
}

#[test]
fn a_cluster_stopped_since_the_plan_is_not_started() {
    let world = workspace();
    world.apply(&with_variable("a"));
    let plan = world.plan(&with_variable("b"));
    world.stop("etl");

    assert_eq!(plan.apply().write_operations(), ["clusters/edit"]);
    assert_eq!(world.live("etl")["state"], "TERMINATED");
}

#[test]
fn an_edit_waits_out_a_cluster_that_is_scaling() {
    let world = workspace();
    world.apply(&with_variable("a"));
    let plan = world.plan(&with_variable("b"));

    // It begins to scale between the provider's look and its edit.
    let gate = world
        .sandbox
        .hold(When::operation("clusters/edit"), Moment::BeforeWork);
    let running = world.start_apply(&with_variable("b"));
    gate.wait_for_request();
    world.set_pace(NOTICEABLE);
    world.call("clusters/resize", "etl", json!({"num_workers": 0}));
    gate.release();
    let apply = running.finish().succeeded();

    let statuses: Vec<_> = apply.writes().iter().map(|sent| sent.status).collect();
    assert_eq!(statuses, [Some(400), Some(200)]);
    assert_eq!(restart_warnings(&plan).len(), 1);
    assert_eq!(world.restarts("etl"), 1);
}

#[test]
fn an_unanswered_edit_is_made_exactly_once() {
    let world = workspace();
    world.apply(&with_variable("start"));
    world.set_pace(NOTICEABLE);

    let faults = [
        Fault::LostReply,
        Fault::Unavailable,
        Fault::UnavailableAfterWork,
    ];
    for (round, fault) in (1..).zip(faults) {
        world
            .sandbox
            .inject(When::operation("clusters/edit"), fault);
        world
            .try_apply(&with_variable(&round.to_string()))
            .succeeded();
        assert_eq!(
            world.live("etl")["spark_env_vars"]["STAGE"],
            round.to_string()
        );
        assert_eq!(world.restarts("etl"), round);
    }
}

#[test]
fn an_unknown_value_warns_that_it_may_restart_and_then_does_not() {
    let world = workspace();
    let config = |round: u32| {
        format!(
            "resource \"terraform_data\" \"stage\" {{\ninput = \"a\"\ntriggers_replace = {round}\n}}\n"
        ) + &etl(r#"
            spark_env_vars   = { STAGE = terraform_data.stage.output }
            instance_pool_id = terraform_data.stage.output == "a" ? "" : "a-pool"
        "#)
    };
    world.apply(&config(1));

    let plan = world.plan(&config(2));
    assert_eq!(
        restart_warnings(&plan),
        ["This plan may restart cluster \"etl\""]
    );
    assert_no_writes(&plan.apply());
}

#[test]
fn drift_is_found_and_undone_unless_it_is_ignored() {
    let world = workspace();
    let config = etl("num_workers = 2")
        + &cluster("resized", "num_workers = 2")
        + &cluster(
            "ignored",
            "num_workers = 2\nlifecycle { ignore_changes = [num_workers] }",
        );
    world.apply(&config);
    let mut edit = world.live("etl")["spec"].take();
    edit["spark_conf"] = json!({"spark.speculation": "true"});
    edit["aws_attributes"] = json!({"availability": "ON_DEMAND"});
    world.call("clusters/edit", "etl", edit);
    world.call("clusters/resize", "resized", json!({"num_workers": 9}));
    world.call("clusters/pin", "resized", json!({}));
    world.call("clusters/resize", "ignored", json!({"num_workers": 9}));

    let plan = world.plan(&config);
    assert_eq!(plan.action("databricks_cluster.ignored"), Action::NoOp);
    assert!(
        plan.warnings()
            .only()
            .mentions("aws_attributes.availability, spark_conf.")
    );
    let apply = plan.apply();

    assert_eq!(apply.body("clusters/resize")["num_workers"], 2);
    assert_eq!(
        apply.body("clusters/unpin")["cluster_id"],
        world.id("resized")
    );
    assert_eq!(
        world.live("etl")["aws_attributes"]["availability"],
        "SPOT_WITH_FALLBACK"
    );
}

#[test]
fn settings_that_steer_the_provider_send_nothing() {
    let world = workspace();
    world.apply(&etl(""));

    let local =
        "no_wait = true\nclear_cloud_attributes_on_remove = true\ntimeouts { update = \"1h\" }";
    let apply = world.apply(&etl(&format!("{local}\nidempotency_token = \"one\"")));
    assert_no_writes(&apply);
    assert!(apply.warnings().is_empty());

    let plan = world.plan(&etl("idempotency_token = \"two\""));
    assert_eq!(plan.replace_paths(ETL), ["idempotency_token"]);
    assert_eq!(
        plan.apply().body("clusters/create")["idempotency_token"],
        "two"
    );
}

#[test]
fn a_failed_restart_gives_the_reason_and_keeps_the_edit_in_state() {
    let world = workspace();
    world.apply(&etl(""));
    world.set_quirks(|quirks| quirks.out_of_capacity = ["r6id.8xlarge".into()].into());

    let apply = world.apply_error(&bare("etl", "node_type_id = \"r6id.8xlarge\""));

    apply
        .errors()
        .expect(&["Cluster \"etl\" did not start", "No r6id.8xlarge capacity"]);
    let state = world.state().attributes(ETL);
    assert_eq!(
        [&state["node_type_id"], &state["state"]],
        ["r6id.8xlarge", "TERMINATED"]
    );
}

#[test]
fn deleted_and_purged_clusters_are_planned_anew_and_destroy_succeeds() {
    let world = workspace();
    let config =
        etl(&pypi("tqdm")) + &cluster("purged", "") + &cluster("pinned", "is_pinned = true");
    world.apply(&config);
    world.call("clusters/permanent-delete", "etl", json!({}));
    world.sandbox.advance(Duration::from_secs(32 * 24 * 3600));

    let actions = world.plan(&config).actions();
    assert_eq!(
        actions,
        [
            (ETL.into(), Action::Create),
            (address("purged"), Action::Create)
        ]
        .into()
    );

    let pinned = world.id("pinned");
    world
        .run(&["destroy", "-auto-approve", "-refresh=false"])
        .succeeded();
    assert!(!world.cluster_ids().contains(&pinned));
    assert!(world.state().addresses().is_empty());
}

#[test]
fn a_refused_read_is_an_error_and_never_a_deletion() {
    let world = workspace();
    world.apply(&etl(""));
    let refusal = |status, code: &str, message: &str| {
        Reply::json(status, json!({"error_code": code, "message": message}))
    };

    for reply in [
        refusal(403, "PERMISSION_DENIED", "You may not view this cluster."),
        refusal(400, "INVALID_STATE", "The cluster is busy."),
        refusal(400, "INVALID_PARAMETER_VALUE", "Workspace 7 does not exist"),
        Reply::text(404, "text/html", "<h1>Not found</h1>"),
    ] {
        world
            .sandbox
            .inject(When::operation("clusters/get"), Fault::Reply(reply));
        world
            .plan_error(&etl(""))
            .errors()
            .expect(&["Could not read cluster \"etl\""]);
    }
}

#[test]
fn a_time_limit_on_a_busy_cluster_gives_the_last_refusal() {
    let world = workspace();
    world.apply(&etl(""));
    let busy = json!({"error_code": "INVALID_STATE", "message": "The cluster is locked."});
    world.sandbox.inject(
        When::operation("clusters/resize").always(),
        Fault::Reply(Reply::json(400, busy)),
    );

    let apply = world.apply_error(&etl("num_workers = 2\ntimeouts { update = \"1s\" }"));

    apply
        .errors()
        .expect(&["Timed out after 1s", "The cluster is locked."]);
}

#[test]
fn namesakes_get_a_restart_warning_each() {
    let world = workspace();
    let config = etl("count = 2");
    world.apply(&config);

    let warnings = world
        .plan(&config.replace(RUNTIME, "15.4.x-scala2.12"))
        .warnings();

    assert_eq!(warnings.len(), 2);
    for id in world.cluster_ids() {
        warnings.expect(&[&format!("will restart cluster \"etl\" ({id})")]);
    }
}

#[test]
fn no_workers_earn_a_warning_unless_spark_runs_on_the_driver() {
    let world = workspace();
    let single = cluster(
        "single",
        "num_workers = 0\nkind = \"CLASSIC_PREVIEW\"\nis_single_node = true",
    );
    assert!(
        world
            .apply(&(etl("num_workers = 2") + &single))
            .warnings()
            .is_empty()
    );

    let config = etl("num_workers = 0") + &single;
    world
        .apply(&config)
        .warnings()
        .expect(&[ETL, "no executors", "driver still bills"]);
    assert!(world.plan(&config).warnings().is_empty());
}
