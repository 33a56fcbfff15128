//! The worker counts, with and without an autoscaler.

use serde_json::json;

use super::{
    ETL, POLICY, POLICY_URI, PRIMARY, SECONDARY, at, cluster, configured, driver_pool, live, masks,
    outside, request_faults, secondary_workers, stored, within, workers,
};
use crate::harness::{Action, World};

#[test]
fn a_resize_is_graceful_and_leaves_only_that_groups_names_unknown() {
    let world = World::new();
    let sized = |count| {
        let groups = within("master_config", "") + &workers(count) + &secondary_workers(1);
        let output = "output \"workers\" {\nvalue = dataproc_cluster.etl.cluster_config[0].worker_config[0].instance_names\n}";
        cluster(
            "etl",
            &(within("cluster_config", &groups) + "graceful_decommission_timeout = \"1h\""),
        ) + output
    };
    world.apply(&sized(4));

    let plan = world.plan(&sized(3));

    assert_eq!(plan.action(ETL), Action::Update);
    assert!(plan.warnings().is_empty());
    assert_eq!(
        at(
            plan.unknown(ETL),
            "cluster_config.worker_config.instance_names"
        ),
        true
    );
    assert_eq!(
        *at(
            plan.after(ETL),
            "cluster_config.master_config.instance_names"
        ),
        json!(["etl-m"])
    );
    assert!(
        at(
            plan.after(ETL),
            "cluster_config.preemptible_worker_config.instance_names"
        )
        .is_array()
    );
    let apply = plan.apply();
    assert_eq!(masks(&apply, "etl"), [PRIMARY]);
    assert_eq!(
        apply.body("clusters.patch"),
        json!({"config": {"workerConfig": {"numInstances": 3}}})
    );
    assert_eq!(
        apply.writes()[0]
            .request
            .param("gracefulDecommissionTimeout")
            .unwrap(),
        "3600s"
    );
    assert_eq!(
        world.state().output("workers"),
        json!(["etl-w-0", "etl-w-1", "etl-w-2"])
    );
}

#[test]
fn the_autoscalers_work_stands_until_the_written_count_changes_or_the_policy_goes() {
    let world = World::new();
    let config = |body: &str| configured("etl", body) + &configured("unsized", POLICY);
    let autoscale = |name| outside(&world, |cloud| cloud.autoscale(name, 6, 9).unwrap());
    let sizes = || {
        ["workerConfig", "secondaryWorkerConfig"]
            .map(|group| live(&world, "etl")["config"][group]["numInstances"].as_i64())
    };
    world.apply(&config(&(workers(2) + POLICY)));
    autoscale("etl");
    autoscale("unsized");

    assert!(
        world
            .apply(&config(&(workers(2) + POLICY)))
            .actions()
            .is_empty()
    );
    assert_eq!(
        stored(&world, "etl", "cluster_config.worker_config.instance_names")[5],
        "etl-w-5"
    );

    assert_eq!(
        masks(&world.apply(&config(&(workers(3) + POLICY))), "etl"),
        [PRIMARY]
    );
    assert_eq!(sizes(), [Some(3), Some(9)]);

    autoscale("etl");
    let detached = world.apply(&config(&workers(3)));
    assert_eq!(
        masks(&detached, "etl"),
        [POLICY_URI, &format!("{PRIMARY},{SECONDARY}")]
    );
    let warnings = detached.warnings();
    warnings.expect(&["etl", ".worker_config.num_instances goes from 6", "to 3"]);
    warnings.expect(&[
        "preemptible_worker_config.num_instances goes from 9",
        "to 0",
    ]);
    assert_eq!(sizes(), [Some(3), None]);
    assert_eq!(
        stored(&world, "etl", "cluster_config.worker_config.instance_names")
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn without_a_policy_an_outside_resize_is_drift_unless_it_is_ignored() {
    let world = World::new();
    let ignored = within(
        "lifecycle",
        "ignore_changes = [cluster_config[0].worker_config[0].num_instances]",
    );
    let config = |team: &str| {
        let body = format!(
            "{}{ignored}labels = {{ team = \"{team}\" }}",
            within("cluster_config", &workers(2))
        );
        configured("etl", &workers(2)) + &cluster("bare", "") + &cluster("ignored", &body)
    };
    world.apply(&config("data"));
    for name in ["etl", "bare", "ignored"] {
        outside(&world, |cloud| cloud.autoscale(name, 5, 0).unwrap());
    }

    let apply = world.apply(&config("ml"));

    assert_eq!(
        ["etl", "bare", "ignored"].map(|name| masks(&apply, name)),
        [[PRIMARY], [PRIMARY], ["labels"]]
    );
    assert_eq!(
        live(&world, "bare")["config"]["workerConfig"]["numInstances"],
        2
    );
}

#[test]
fn secondary_workers_keep_their_shape_through_zero() {
    let world = World::new();
    let spot = |count| {
        let group = format!(
            "num_instances = {count}\npreemptibility = \"SPOT\"\n{}",
            within("disk_config", "boot_disk_size_gb = 50")
        );
        configured("etl", &within("preemptible_worker_config", &group))
    };
    world.apply(&spot(0));

    for count in [2, 0] {
        assert_eq!(masks(&world.apply(&spot(count)), "etl"), [SECONDARY]);
        let names = stored(
            &world,
            "etl",
            "cluster_config.preemptible_worker_config.instance_names",
        );
        assert_eq!(names.as_array().unwrap().len(), count);
    }
}

#[test]
fn values_known_only_at_apply_keep_an_update_an_update() {
    let world = World::new();
    let config = |size: i64| {
        let source = format!("resource \"terraform_data\" \"size\" {{\ninput = {size}\n}}\n");
        let sized = within(
            "cluster_config.worker_config",
            "num_instances = terraform_data.size.output",
        );
        source
            + &cluster(
                "etl",
                &(sized + "labels = { size = terraform_data.size.output }"),
            )
    };
    world.apply(&config(2));

    let apply = world.apply(&config(3));

    assert_eq!(apply.actions()[ETL], Action::Update);
    assert_eq!(masks(&apply, "etl"), [PRIMARY, "labels"]);
}

#[test]
fn handing_the_count_to_a_policy_that_is_made_in_the_same_apply_removes_no_workers() {
    let world = World::new();
    let config = |policy: &str| {
        let name = format!("input = \"{}/autoscalingPolicies/{policy}\"", super::PARENT);
        let blocks = within("worker_config", "")
            + &within(
                "autoscaling_config",
                "policy_uri = terraform_data.policy.output",
            );
        within("resource \"terraform_data\" \"policy\"", &name) + &configured("etl", &blocks)
    };
    world.apply(&configured("etl", &workers(5)));

    for policy in ["first", "second"] {
        assert_eq!(masks(&world.apply(&config(policy)), "etl"), [POLICY_URI]);
    }
    assert_eq!(
        live(&world, "etl")["config"]["workerConfig"]["numInstances"],
        5
    );
}

#[test]
fn a_driver_pool_is_resized_in_place_whoever_changed_its_size() {
    let world = World::new();
    let config = |count| {
        cluster(
            "etl",
            &(within("cluster_config", &driver_pool(count))
                + "graceful_decommission_timeout = \"5m\""),
        )
    };
    let names = "cluster_config.auxiliary_node_groups.node_group.node_group_config.instance_names";
    world.apply(&config(2));
    outside(&world, |cloud| {
        cloud.resize_node_group("etl", "drivers", 5).unwrap()
    });

    for count in [2, 3] {
        let apply = world.apply(&config(count));
        assert_eq!(apply.write_operations(), ["clusters.nodeGroups.resize"]);
        let body = apply.body("clusters.nodeGroups.resize");
        assert_eq!(
            [&body["size"], &body["gracefulDecommissionTimeout"]],
            [&json!(count), &json!("300s")]
        );
        assert_eq!(
            stored(&world, "etl", names).as_array().unwrap().len() as i64,
            count
        );
    }
    assert_eq!(request_faults(&world), [""; 0]);
}

#[test]
fn workers_shrink_below_the_minimum_of_their_creation_and_flexible_ones_resize_too() {
    let world = World::new();
    let config = |count: i64| {
        let flexible = within(
            "worker_flexible_config",
            &format!("num_instances = {count}"),
        );
        configured(
            "etl",
            &within(
                "worker_config",
                &format!("num_instances = {count}\nmin_num_instances = 5"),
            ),
        ) + &configured("flexible", &(flexible + "master_flexible_config {}"))
    };
    world.apply(&config(7));

    let apply = world.apply(&config(2));

    assert_eq!(masks(&apply, "etl"), [PRIMARY]);
    assert_eq!(
        masks(&apply, "flexible"),
        ["config.worker_flexible_config.num_instances"]
    );
    let replace = world.step(&config(2), &["plan", "-replace", ETL]).failed();
    replace.errors().expect(&["min_num_instances", "above"]);
}
