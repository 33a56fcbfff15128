//! What the cloud sees an edit do is never more than its plan's `disruption` said.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use sparkfleet::model::{Value, json};
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::{Flavour, Sandbox};

use super::driver::Driver;
use super::generator::Generator;
use super::{AT_ONCE, TALLY, for_each_field, isolated, test_each_resource};
use crate::harness::Action;
use crate::trials::{self, Kind};

const LEVELS: [&str; 3] = ["none", "shrink", "restart"];
const STEPS_OF_A_WALK: usize = 16;

/// The members that say how many workers there are, or may be.
const SIZES: [&str; 4] = [
    "numInstances",
    "RequestedInstanceCount",
    "TargetOnDemandCapacity",
    "TargetSpotCapacity",
];

test_each_resource!(an_edit_does_no_more_than_its_plan_said);

fn an_edit_does_no_more_than_its_plan_said(kind: Kind) {
    let seen = for_each_field(kind, 1, |case| {
        let mut generator = Generator::new(case, "disruption");
        let mut driver = generator.driver();
        let [a, b] = generator.pair(&driver);
        driver.apply(&a).unwrap();
        // There and back, so that one of the two lowers the field.
        [&b, &a].map(|config| apply_and_watch(kind, &mut driver, config))
    });
    let seen: Vec<_> = seen.into_iter().flatten().flatten().collect();
    let [none, shrinks, restarts] =
        [0, 1, 2].map(|level| seen.iter().filter(|seen| **seen == level).count());
    println!("{TALLY}{kind}: {none} harmless updates, {shrinks} shrinks, {restarts} restarts");
    let has_workers = matches!(
        kind,
        Kind::Cluster | Kind::Fleet | Kind::EmrCluster | Kind::Dataproc
    );
    assert!(trials::is_narrowed() || (none > 0 && (shrinks + restarts > 0 || !has_workers)));
}

#[test]
fn starts_and_stops_do_no_more_than_their_plans_said() {
    isolated(|| {
        for kind in [Kind::Cluster, Kind::Dataproc] {
            let walks = if trials::is_whole() { 40 } else { 4 };
            let walks: Vec<_> = (1..=walks).map(|n| format!("{kind} walk #{n}")).collect();
            let seen = trials::run_all(&walks, AT_ONCE, |name| walk(kind, name)).concat();
            assert!(trials::is_narrowed() || (seen.contains(&0) && seen.contains(&2)));
        }
    });
}

/// Edits a cluster at random, while someone starts and stops it before a plan, and after one.
fn walk(kind: Kind, name: &str) -> Vec<usize> {
    let (mut rng, mut driver) = (trials::rng(name), Driver::new(kind, Flavour::Aws));
    let (mut workers, mut seen) = (2, Vec::new());
    for step in 0..STEPS_OF_A_WALK {
        let had = workers;
        workers = rng.i64(2..=4);
        let tags = json!({"team": rng.choice(["a", "a", "a", "b"])});
        let mut config = match kind {
            Kind::Cluster => json!({
                "spark_version": "16.4.x-scala2.12",
                "node_type_id": "i3.xlarge",
                "num_workers": workers,
                "custom_tags": tags,
            }),
            _ => json!({
                "name": "etl",
                "cluster_config": [{"worker_config": [{"num_instances": workers}]}],
                "labels": tags,
            }),
        };
        let attribute = rng.choice(["desired_state", "desired_state", "initial_state"]);
        config[attribute.unwrap()] = json!(rng.choice(["running", "stopped"]));
        let config = json::from_state(driver.schema(), &config).unwrap();

        if step > 0 && rng.f32() < 0.25 {
            switch_by_hand(&driver.sandbox);
            driver.refresh();
        }
        // An update that changes only state reads nothing, and leaves this to the next plan.
        if step > 0 && workers != had && rng.f32() < 0.3 {
            switch_by_hand(&driver.sandbox);
        }
        seen.extend(apply_and_watch(kind, &mut driver, &config));
        let sizes = Work::in_cloud(kind, &driver.sandbox).sizes;
        workers = sizes.into_values().max().unwrap();
    }
    seen
}

/// Stops each cluster that runs, and starts each other one.
fn switch_by_hand(sandbox: &Sandbox) {
    let stopped = trials::stopped_clusters(sandbox);
    for cluster in Kind::Cluster.objects(sandbox) {
        let route = match stopped.contains(&cluster.id) {
            true => "clusters/start",
            false => "clusters/delete",
        };
        sandbox.databricks(route, json!({"cluster_id": cluster.id}));
    }
    for cluster in Kind::Dataproc.objects(sandbox) {
        let state = match stopped.contains(&cluster.id) {
            true => "RUNNING",
            false => "STOPPED",
        };
        let name = cluster.settings["clusterName"].as_str().unwrap();
        sandbox.with(|cloud: &mut Dataproc, _| {
            cloud.cluster_mut(name).unwrap()["status"]["state"] = state.into();
        });
    }
}

/// What the cloud saw an update do, as an index into [`LEVELS`].
fn apply_and_watch(kind: Kind, driver: &mut Driver, config: &Value) -> Option<usize> {
    let plan = driver.plan(config).ok()?;
    let from = driver.stored.state.clone();
    let before = Work::in_cloud(kind, &driver.sandbox);
    // A refused edit must keep to its plan too.
    if driver.apply(config).is_err() && plan.action == Action::Update {
        driver.refresh();
    }
    if plan.action != Action::Update {
        return None;
    }
    let said = plan.planned.state.get("disruption").as_str();
    let said = LEVELS.iter().position(|level| Some(*level) == said);
    let seen = before.disruption_by(&Work::in_cloud(kind, &driver.sandbox));
    assert!(
        said.is_some_and(|said| seen <= said),
        "the plan said {said:?}, and the cloud saw a {}\nfrom {from}\nto   {config}",
        LEVELS[seen]
    );
    Some(seen)
}

/// What running work depends on, read past the provider.
#[derive(Default)]
struct Work {
    /// By where each is in its object.
    sizes: BTreeMap<String, i64>,
    /// A new value for one of these comes with a restart.
    boots: BTreeMap<String, Json>,
    /// Their sizes matter to no work.
    stopped: BTreeSet<String>,
}

impl Work {
    fn in_cloud(kind: Kind, sandbox: &Sandbox) -> Self {
        let mut work = Self {
            stopped: trials::stopped_clusters(sandbox),
            ..Self::default()
        };
        for object in kind.objects(sandbox) {
            work.gather(&object.id, &object.settings);
        }
        for (id, cluster) in sandbox.with(|cloud: &mut Databricks, _| cloud.clusters.clone()) {
            let most = cluster.effective["autoscale"]["max_workers"].as_i64();
            let size = most.or(cluster.effective["num_workers"].as_i64());
            work.sizes.insert(id.clone(), size.unwrap_or(0));
            work.boots.insert(id, cluster.restarts.into());
        }
        work
    }

    fn gather(&mut self, place: &str, json: &Json) {
        if json["InstanceType"].is_string() {
            let settings = json["Configurations"].as_array().cloned();
            self.boots
                .insert(place.into(), settings.unwrap_or_default().into());
        }
        for (index, item) in json.as_array().into_iter().flatten().enumerate() {
            let name = item["InstanceType"].as_str().map(String::from);
            self.gather(
                &format!("{place}/{}", name.unwrap_or(index.to_string())),
                item,
            );
        }
        for (name, member) in json.as_object().into_iter().flatten() {
            let place = format!("{place}/{name}");
            match member.as_i64().filter(|_| SIZES.contains(&name.as_str())) {
                Some(size) => drop(self.sizes.insert(place, size)),
                None => self.gather(&place, member),
            }
        }
    }

    /// As an index into [`LEVELS`].
    fn disruption_by(&self, later: &Self) -> usize {
        let is_rebooted = |(place, boot)| later.boots.get(place).is_some_and(|now| now != boot);
        let is_smaller = |(place, size): (&String, &i64)| {
            let was_stopped = self.stopped.iter().any(|id| place.starts_with(id));
            !was_stopped && later.sizes.get(place).unwrap_or(&0) < size
        };
        match self.boots.iter().any(is_rebooted) || !later.stopped.is_subset(&self.stopped) {
            true => 2,
            false => self.sizes.iter().any(is_smaller).into(),
        }
    }
}
