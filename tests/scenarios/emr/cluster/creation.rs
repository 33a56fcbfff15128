//! A cluster's start and its end.

use std::time::Duration;

use sparkfleet::sandbox::emr::{ACCESS_KEY, OTHER_ACCESS_KEY};
use sparkfleet::sandbox::{Moment, Options};

use super::*;

#[test]
fn a_create_waits_until_the_cluster_is_usable_and_a_destroy_until_it_has_ended() {
    let world = World::new();
    let config = cluster(&groups(2, ""));
    let sent = world.apply(&config).body(RUN);
    assert_eq!(sent["Instances"]["KeepJobFlowAliveWhenNoSteps"], true);
    assert_eq!(sent["Instances"]["UnhealthyNodeReplacement"], false);
    let state = world.state().attributes(CLUSTER);
    assert_eq!(state["cluster_state"], "WAITING");
    assert_eq!(state["master_public_dns"], "ip-10-0-0-1.ec2.internal");
    assert!(state["os_release_label"].is_string(), "{state}");
    assert!(state["core_instance_group"][0]["id"].is_string(), "{state}");
    assert_eq!(state["core_instance_group"][0]["ebs_config"], json!([]));

    let plan = world.plan(&config);
    let mut reads = operations(&plan);
    // The last two run side by side.
    reads[1..].sort();
    assert_eq!(
        reads,
        [DESCRIBE, "GetAutoTerminationPolicy", "ListInstanceGroups"]
    );

    let id = world.state().id(CLUSTER);
    let destroy = world.destroy();
    assert_eq!(destroy.write_operations(), [TERMINATE]);
    let after = operations(&destroy)
        .into_iter()
        .skip_while(|it| *it != TERMINATE);
    assert!(after.count() > 3, "it did not wait\n{destroy}");
    assert_eq!(described(&world, &id)["Status"]["State"], "TERMINATED");
}

#[test]
fn a_launch_that_fails_later_gives_emrs_reason_and_is_not_repeated() {
    let world = World::new();
    control(&world, |controls| controls.fail_launches = true);
    let apply = world.apply_error(&cluster(MASTER_GROUP));
    let reasons = [
        "did not start",
        "bootstrap action 1",
        "BOOTSTRAP_FAILURE",
        "exited with code 1",
    ];
    apply.errors().expect(&reasons);
    assert_eq!(apply.write_operations(), [RUN]);

    control(&world, |controls| controls.fail_launches = false);
    assert_eq!(
        world.apply(&cluster(MASTER_GROUP)).write_operations(),
        [RUN]
    );
}

#[test]
fn a_cluster_that_ends_after_its_steps_is_a_success_and_the_plan_warns_of_it() {
    let world = World::new();
    let body = format!(
        "keep_job_flow_alive_when_no_steps = false\n{MASTER_GROUP}{}",
        step("once")
    );
    let apply = world.try_apply(&cluster(&body)).succeeded();
    assert!(
        apply
            .warnings()
            .iter()
            .all(|it| it.mentions("ends after its last step")),
        "{apply}"
    );
    assert!(!apply.warnings().is_empty());
    assert!(world.state().attributes(CLUSTER)["arn"].is_string());
    assert_eq!(world.plan(&cluster(&body)).action(CLUSTER), Action::Create);
}

#[test]
fn a_lost_reply_leaves_one_cluster_and_never_takes_an_older_namesake() {
    let world = World::new();
    let config = cluster(&format!("{}{}", fleets(2, ""), step("once")));
    world.try_apply(&config).succeeded();
    let older = world.state().id(CLUSTER);
    world.forget_state();

    world.sandbox.inject(When::operation(RUN), Fault::LostReply);
    let apply = world.apply(&config);
    apply.warnings().expect(&["twin", &older]);
    assert_eq!(apply.write_operations(), [RUN]);
    assert_eq!(running(&world), [world.state().id(CLUSTER), older]);
}

#[test]
fn ctrl_c_while_the_cluster_starts_leaves_it_in_state() {
    let world = World::new();
    let gate = world
        .sandbox
        .hold(When::operation(DESCRIBE), Moment::AfterWork);
    world
        .start_apply(&cluster(MASTER_GROUP))
        .interrupt_at(gate)
        .failed();
    assert_eq!(running(&world), [world.state().id(CLUSTER)]);
}

#[test]
fn a_time_limit_ends_the_wait_with_the_cluster_in_state() {
    let world = World::with_options(Options {
        transition: Duration::from_secs(3600),
        ..Options::default()
    });
    let apply = world.apply_error(&cluster(&format!(
        "{MASTER_GROUP}timeouts {{ create = \"3s\" }}"
    )));
    apply.errors().expect(&["Timed out after 3s", "STARTING"]);
    assert!(world.state().is_tainted(CLUSTER));
}

#[test]
fn a_new_instance_profile_is_waited_for() {
    let world = World::new();
    for (kind, message) in [
        ("ValidationException", "Invalid InstanceProfile: nodes."),
        (
            "AccessDeniedException",
            "Failed to authorize instance profile nodes.",
        ),
    ] {
        world
            .sandbox
            .inject(When::operation(RUN).times(2), refusal(kind, message));
        let apply = world.try_apply(&named(kind, MASTER_GROUP)).succeeded();
        assert_eq!(apply.bodies(RUN).len(), 3);
        assert_eq!(running(&world).len(), 1);
    }
}

#[test]
fn protection_is_never_lifted_to_destroy_or_replace() {
    let world = World::new();
    let config = |protected: bool, more: &str| {
        cluster(&format!(
            "termination_protection = {protected}\n{MASTER_GROUP}{more}"
        ))
    };
    world.apply(&config(true, ""));
    let destroy = world.try_destroy().failed();
    destroy
        .warnings()
        .expect(&["destroy", "will fail", "termination_protection = false"]);
    destroy.errors().expect(&["termination protection"]);
    assert!(destroy.writes().is_empty());

    let replace = world.apply_error(&config(false, "log_uri = \"s3://logs\""));
    replace.warnings().expect(&["replacement", "will fail"]);
    assert!(replace.writes().is_empty());

    world.run(&["taint", CLUSTER]).succeeded();
    let tainted = world.apply_error(&config(false, ""));
    tainted
        .errors()
        .expect(&["termination protection", "terraform untaint"]);
    world.run(&["untaint", CLUSTER]).succeeded();

    let lifted = world.apply(&config(false, ""));
    assert_eq!(lifted.write_operations(), ["SetTerminationProtection"]);
    world.destroy();
}

#[test]
fn the_protection_that_three_masters_bring_is_set_as_the_config_says() {
    let world = World::new();
    let body = groups(4, "")
        .replacen(" }", "\ninstance_count = 3\n}", 1)
        .replacen("{ ", "{\n", 1);
    let apply = world.apply(&cluster(&format!(
        "keep_job_flow_alive_when_no_steps = false\n{body}"
    )));
    apply.warnings().expect(&["three masters alive"]);
    assert_eq!(apply.write_operations(), [RUN, "SetTerminationProtection"]);
    world.destroy();
}

#[test]
fn an_ended_cluster_is_gone_and_one_in_another_account_is_not() {
    let (world, config) = (World::new(), cluster(MASTER_GROUP));
    world.apply(&config);
    let provider = world.read("provider.tf");
    world.write(
        "provider.tf",
        provider.replace(ACCESS_KEY, OTHER_ACCESS_KEY),
    );
    world
        .plan_error(&config)
        .errors()
        .expect(&["AWS account", "stays in state"]);

    world.write("provider.tf", provider);
    call(
        &world,
        TERMINATE,
        json!({"JobFlowIds": [world.state().id(CLUSTER)]}),
    );
    assert_eq!(world.plan(&config).action(CLUSTER), Action::Create);
}

#[test]
fn slow_launches_are_polled_within_the_quotas() {
    let world = World::with_options(Options {
        transition: Duration::from_secs(4),
        quotas: true,
        ..Options::default()
    });
    let config = named("a", MASTER_GROUP) + &named("b", MASTER_GROUP);
    let apply = world.try_apply(&config).succeeded();
    let is_throttled = |sent: &&sparkfleet::sandbox::Exchange| sent.status == Some(400);
    assert_eq!(
        apply.requests().iter().filter(is_throttled).count(),
        0,
        "{apply}"
    );
    assert!(apply.bodies(DESCRIBE).len() > 10, "{apply}");
}

#[test]
fn the_poll_that_ends_a_launch_is_also_the_read_back() {
    let apply = World::new().try_apply(&cluster(MASTER_GROUP)).succeeded();
    // The sandbox shows STARTING, BOOTSTRAPPING and WAITING once each.
    assert_eq!(apply.bodies(DESCRIBE).len(), 3, "{apply}");
}
