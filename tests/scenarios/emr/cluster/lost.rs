//! The search after a lost launch never takes someone else's namesake.

use sparkfleet::sandbox::Moment;

use super::*;

const SECRET: &str = "configurations_json = jsonencode([{ Classification = \"hive-site\", \
    Properties = { \"javax.jdo.option.ConnectionPassword\" = \"ours\" } }])";

type Change = fn(&mut Value);

/// Our first launch does nothing, and meanwhile someone sends one that `change` makes of it.
fn race(world: &World, body: &str, change: Change) -> (Step, String) {
    let config = cluster(&format!("{MASTER_GROUP}{body}"));
    let mut theirs = World::new().try_apply(&config).succeeded().body(RUN);
    change(&mut theirs);
    world
        .sandbox
        .inject(When::operation(RUN), Fault::Unavailable);
    // The first list is the plan's, and the second the one before the launch.
    let gate = world
        .sandbox
        .hold(When::operation("ListClusters").nth(3), Moment::BeforeWork);
    let apply = world.start_apply(&config);
    gate.wait_for_request();
    let id = call(world, RUN, theirs)["JobFlowId"].take();
    gate.release();
    (apply.finish(), id.as_str().unwrap().to_owned())
}

#[test]
fn a_namesake_with_other_steps_or_another_launchs_secrets_is_passed_over() {
    let cases: [(&str, Change); 2] = [
        (&step("a"), |it| it["Steps"][0]["Name"] = "b".into()),
        (SECRET, |_| {}),
    ];
    for (body, change) in cases {
        let world = World::new();
        let (apply, theirs) = race(&world, body, change);
        assert_eq!(apply.succeeded().write_operations(), [RUN, RUN]);
        assert_eq!(running(&world), [world.state().id(CLUSTER), theirs]);
    }
}

#[test]
fn a_namesake_that_may_be_ours_is_named_and_not_taken() {
    let doubts = |body: &str, change: Change, doubt: &str| {
        let (apply, theirs) = race(&World::new(), body, change);
        apply
            .failed()
            .errors()
            .expect(&[&theirs, "may be someone else's", doubt]);
    };
    doubts(
        "",
        |it| it["Tags"] = json!([{"Key": "team", "Value": "other"}]),
        "Its tags",
    );
    doubts(SECRET, |it| it["Tags"] = json!([]), "its secrets");
}

#[test]
fn a_launch_with_secrets_is_found_by_its_tag_and_does_without_one_that_is_forbidden() {
    let (world, body) = (World::new(), format!("{MASTER_GROUP}{SECRET}"));
    world.sandbox.inject(When::operation(RUN), Fault::LostReply);
    assert_eq!(world.apply(&cluster(&body)).write_operations(), [RUN]);
    assert_eq!(running(&world), [world.state().id(CLUSTER)]);
    assert!(
        !world
            .read("terraform.tfstate")
            .contains("sparkfleet:launch")
    );

    let denied = refusal("AccessDeniedException", "Not authorized to tag");
    world.sandbox.inject(When::operation(RUN), denied);
    let sent = world.apply(&named("untagged", &body)).bodies(RUN);
    assert_eq!(sent[0]["Tags"][0]["Key"], "sparkfleet:launch");
    assert_eq!(sent[1]["Tags"], Value::Null);
}
