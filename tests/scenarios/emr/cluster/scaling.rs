//! An edit of the scaling policy leaves the nodes that it has added.

use super::*;

/// Any plan that could shrink the group fails.
fn guarded(policy: &str, more: &str) -> String {
    let rest = "autoscaling_role = \"scaling\"\nmax_disruption = \"none\"\n";
    cluster(&(groups(2, policy) + rest + more))
}

#[test]
fn removing_the_policy_keeps_a_size_that_is_ignored() {
    let world = World::new();
    let ignoring = "lifecycle { ignore_changes = [core_instance_group[0].instance_count] }";
    world.try_apply(&guarded(&policy(10), ignoring)).succeeded();
    rescale(&world, &world.state().id(CLUSTER), 7);
    let removed = world.apply(&guarded("", ignoring));
    assert_eq!(removed.write_operations(), ["RemoveAutoScalingPolicy"]);
}

#[test]
fn an_unknown_policy_is_not_taken_as_removed() {
    let world = World::new();
    let config = |most| {
        let input = policy(most).replace("autoscaling_policy", "input");
        block("resource \"terraform_data\" \"policy\"", &input)
            + &guarded("autoscaling_policy = terraform_data.policy.output", "")
    };
    world.try_apply(&config(10)).succeeded();
    rescale(&world, &world.state().id(CLUSTER), 7);
    let apply = world.apply(&config(20));
    assert_eq!(apply.write_operations(), ["PutAutoScalingPolicy"]);
    assert!(apply.warnings().is_empty(), "{apply}");
}
