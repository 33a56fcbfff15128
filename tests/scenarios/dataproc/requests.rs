//! How many requests a run takes.

use std::time::Duration;

use serde_json::json;
use sparkfleet::sandbox::{Fault, Options, Reply, When};

use super::{cluster, count, live, outside};
use crate::harness::{Action, Step, World};

const MANY: &str = r#"resource "dataproc_cluster" "many" {
  provider = sparkfleet
  count    = 30
  name     = "c${count.index}"
  labels   = { team = "data" }
  cluster_config {
    gce_cluster_config {
      zone = "us-central1-a"
      tags = ["spark"]
    }
    worker_config {
      num_instances = 2
    }
  }
}"#;

fn reads(step: &Step) -> [usize; 2] {
    [count(step, "clusters.list"), count(step, "clusters.get")]
}

#[test]
fn one_cluster_never_lists() {
    let world = World::new();
    world.apply(&cluster("etl", ""));

    assert_eq!(reads(&world.plan(&cluster("etl", ""))), [0, 1]);
}

#[test]
fn many_clusters_share_a_list_that_is_never_trusted_to_say_gone() {
    let world = World::new();
    world.try_apply(MANY).succeeded();
    let plan = world.plan(MANY);
    plan.assert_empty();
    assert_eq!(reads(&plan), [1, 4]);

    let summary = |n| {
        let name = format!("c{n}");
        json!({"clusterName": name, "clusterUuid": live(&world, &name)["clusterUuid"], "config": {}})
    };
    let without_tags = |n| {
        let mut cluster = live(&world, &format!("c{n}"));
        cluster["config"]["gceClusterConfig"]["tags"] = json!([]);
        cluster
    };
    let unhelpful = [
        Reply::ok(json!({"clusters": (0..30).map(without_tags).collect::<Vec<_>>()})),
        Reply::json(
            403,
            json!({"error": {"status": "PERMISSION_DENIED", "message": "No listing."}}),
        ),
        Reply::ok(json!({})),
        Reply::ok(json!({"clusters": (0..30).map(summary).collect::<Vec<_>>()})),
    ];
    for reply in unhelpful {
        world
            .sandbox
            .inject(When::operation("clusters.list"), Fault::Reply(reply));
        let plan = world.plan(MANY);
        plan.assert_empty();
        assert_eq!(reads(&plan), [1, 30]);
    }

    outside(&world, |cloud| cloud.delete("c17"));
    assert_eq!(
        world.plan(MANY).actions().into_values().collect::<Vec<_>>(),
        [Action::Create]
    );
}

/// Pauses never end early, so these bounds hold however slow the machine is.
#[test]
fn polling_backs_off() {
    let polls = |transition| {
        let world = World::with_options(Options {
            transition,
            ..Options::default()
        });
        count(
            &world.try_apply(&cluster("etl", "")).succeeded(),
            "operations.get",
        )
    };
    assert!((1..=3).contains(&polls(Duration::from_millis(300))));
    assert!((1..=7).contains(&polls(Duration::from_secs(3))));
}
