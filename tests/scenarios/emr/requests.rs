//! Permissions, quotas, shared reads, and replies that must not be read as "gone".

use std::time::Duration;

use sparkfleet::sandbox::{Fault, Options, Reply, When};

use super::*;
use crate::harness::Action;

#[test]
fn the_three_fleet_permissions_are_enough() {
    let world = World::new();
    permit(&world, &[ADD, LIST, MODIFY]);
    world.apply(&fleet(&spot(2)));
    world.apply(&fleet(&spot(3)));
    assert!(world.destroy().warnings().is_empty());
}

#[test]
fn only_emrs_word_that_the_cluster_is_unknown_drops_a_fleet() {
    let world = World::new();
    let config = fleet(&spot(2));
    world.apply(&config);
    let refusal =
        |kind: &str, message: &str| Reply::json(400, json!({"__type": kind, "Message": message}));

    for (reply, words) in [
        (
            refusal("AccessDeniedException", "Not authorized"),
            "IAM policy",
        ),
        (
            refusal("InvalidRequestException", "The marker is not valid."),
            "marker",
        ),
        (
            Reply::text(404, "text/html", "<h1>Not Found</h1>"),
            "HTTP 404",
        ),
        (Reply::ok(json!({})), "has no InstanceFleets"),
        (
            Reply::ok(json!({"InstanceFleets": []})),
            "never deletes a fleet",
        ),
    ] {
        world
            .sandbox
            .inject(When::operation(LIST).always(), Fault::Reply(reply));
        world.plan_error(&config).errors().expect(&[words]);
        world.sandbox.clear_faults();
    }

    let unknown = refusal(
        "com.amazon.ws.emr#InvalidRequestException",
        "Cluster id 'j-SANDBOX' is not valid.",
    );
    world
        .sandbox
        .inject(When::operation(LIST), Fault::Reply(unknown));
    let plan = world.plan(&config);
    assert_eq!(plan.action(FLEET), Action::Create);
    plan.warnings()
        .expect(&["taken for gone", CLUSTER_ID, REGION]);
}

#[test]
fn every_error_that_the_sdks_retry_is_retried_whatever_its_status() {
    let kinds = [
        (400, "TooManyRequestsException"),
        (400, "RequestThrottledException"),
        (403, "RequestThrottled"),
        (400, "ThrottledException"),
        (400, "LimitExceededException"),
        (409, "SlowDown"),
        (400, "EC2ThrottledException"),
        (400, "RequestTimeout"),
        (408, "RequestTimeoutException"),
        (400, "com.amazon.coral#PriorRequestNotComplete"),
    ];
    let (world, config) = (World::new(), fleet(&spot(2)));
    world.try_apply(&config).succeeded();
    for some in kinds.chunks(2) {
        for (nth, (status, kind)) in (1..).zip(some) {
            let reply = Reply::json(*status, json!({"__type": kind, "message": "Later"}));
            world
                .sandbox
                .inject(When::operation(LIST).nth(nth), Fault::Reply(reply));
        }
        let plan = world.plan(&config);
        plan.assert_empty();
        assert_eq!(plan.bodies(LIST).len(), 3, "{some:?}");
    }
}

#[test]
fn a_destroy_that_is_answered_and_not_done_leaves_the_fleet_in_state() {
    let world = World::new();
    world.try_apply(&fleet(&spot(2))).succeeded();
    let refusal = json!({"__type": "ValidationException", "message": "Not now"});
    for (reply, words) in [
        (Reply::ok(refusal), "Not now"),
        (
            Reply::text(200, "text/plain", ""),
            "still 0 On-Demand and 2 Spot",
        ),
    ] {
        world
            .sandbox
            .inject(When::operation(MODIFY), Fault::Reply(reply));
        world.try_destroy().failed().errors().expect(&[words]);
        assert_eq!(world.state().addresses(), [FLEET]);
    }

    let unlisted = Reply::ok(json!({"InstanceFleets": []}));
    world
        .sandbox
        .inject(When::operation(LIST), Fault::Reply(unlisted));
    let blind = world.run(&["destroy", "-json", "-auto-approve", "-refresh=false"]);
    blind.failed().errors().expect(&["never deletes a fleet"]);
}

#[test]
fn a_slow_start_is_polled_within_the_quota() {
    let world = World::with_options(Options {
        quotas: true,
        transition: Duration::from_secs(6),
        ..Options::default()
    });

    let applied = world.try_apply(&fleet(&spot(2))).succeeded();

    assert!(applied.bodies(LIST).len() > 5, "{applied}");
    assert!(
        applied
            .requests()
            .iter()
            .all(|sent| sent.status == Some(200)),
        "{applied}"
    );
}

#[test]
fn the_poll_that_ends_a_wait_is_also_the_read_back() {
    let world = World::new();
    for (units, write) in [(2, ADD), (4, MODIFY)] {
        let applied = world.try_apply(&fleet(&spot(units))).succeeded();
        let operations = applied.requests().iter().map(|sent| &sent.operation);
        let from_write: Vec<_> = operations.skip_while(|it| *it != write).collect();
        // The sandbox shows two earlier states before the one that ends the wait.
        assert_eq!(from_write, [write, LIST, LIST, LIST]);
        world.plan(&fleet(&spot(units))).assert_empty();
    }
}

#[test]
fn the_fleets_of_one_cluster_share_one_read() {
    let adopted = |kind: &str, units: u32| {
        fleet_on(
            kind,
            CLUSTER_ID,
            &format!("instance_fleet_type = \"{kind}\"\ntarget_on_demand_capacity = {units}"),
        )
    };
    let config = adopted("MASTER", 1) + &adopted("CORE", 2) + &fleet(&spot(2));
    let world = World::new();
    world.try_apply(&config).succeeded();

    let plan = world.plan(&config);

    plan.assert_empty();
    assert_eq!(plan.requests().len(), 1);
}

#[test]
fn a_fleet_that_a_shared_list_lacks_is_looked_for_again() {
    let (world, config) = (World::new(), fleet(&spot(2)));
    world.try_apply(&config).succeeded();
    let stale = Reply::ok(json!({"InstanceFleets": []}));
    world.sandbox.inject(When::any(), Fault::Reply(stale));

    let plan = world.plan(&config);

    plan.assert_empty();
    assert_eq!(plan.requests().len(), 2);
}

#[test]
fn many_fleets_at_once_ride_out_the_quotas() {
    let world = World::with_options(Options {
        quotas: true,
        ..Options::default()
    });
    let mut config = String::new();
    for number in 0..7 {
        let cluster = format!("j-{number}");
        add_cluster(&world, &cluster, REGION);
        config += &fleet_on(&format!("f{number}"), &cluster, &spot(2));
    }

    world.try_apply(&config).succeeded();

    let requests = world.sandbox.requests();
    let throttled = requests.iter().filter(|sent| sent.status == Some(400));
    // The plan and the apply each learn of the quota from one wave of refusals.
    assert!((1..=16).contains(&throttled.count()));
    let added = requests
        .iter()
        .filter(|exchange| exchange.operation == ADD && exchange.status == Some(200));
    assert_eq!(added.count(), 7);
}
