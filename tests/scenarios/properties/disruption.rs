//! What the cloud sees an edit do is never more than its plan's `disruption` said.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use sparkfleet::sandbox::Sandbox;
use sparkfleet::sandbox::databricks::Databricks;

use super::generator::Generator;
use super::{TALLY, for_each_field, test_each_resource};
use crate::harness::Action;
use crate::trials::{self, Kind};

const LEVELS: [&str; 3] = ["none", "shrink", "restart"];

/// The members that say how many workers there are, or may be.
const SIZES: [&str; 3] = [
    "numInstances",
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
        [(&a, &b), (&b, &a)].map(|(from, to)| {
            let plan = driver.plan(to).ok()?;
            let before = Work::in_cloud(kind, &driver.sandbox);
            // A refused edit must keep to its plan too.
            let _refusal = driver.apply(to);
            if plan.action != Action::Update {
                return None;
            }
            let said = plan.planned.state.get("disruption").as_str();
            let said = LEVELS.iter().position(|level| Some(*level) == said);
            let seen = before.disruption_by(&Work::in_cloud(kind, &driver.sandbox));
            assert!(
                said.is_some_and(|said| seen <= said),
                "the plan said {said:?}, and the cloud saw a {}\nfrom {from}\nto   {to}",
                LEVELS[seen]
            );
            Some(seen)
        })
    });
    let seen: Vec<_> = seen.into_iter().flatten().flatten().collect();
    let [none, shrinks, restarts] =
        [0, 1, 2].map(|level| seen.iter().filter(|seen| **seen == level).count());
    println!("{TALLY}{kind}: {none} harmless updates, {shrinks} shrinks, {restarts} restarts");
    let has_workers = matches!(kind, Kind::Cluster | Kind::Fleet | Kind::Dataproc);
    assert!(trials::is_narrowed() || (none > 0 && (shrinks + restarts > 0 || !has_workers)));
}

/// What running work depends on, read past the provider.
#[derive(Default)]
struct Work {
    /// By where each is in its object.
    sizes: BTreeMap<String, i64>,
    /// A new value for one of these comes with a restart.
    boots: BTreeMap<String, Json>,
}

impl Work {
    fn in_cloud(kind: Kind, sandbox: &Sandbox) -> Self {
        let mut work = Self::default();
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
        let is_smaller = |(place, size)| later.sizes.get(place).unwrap_or(&0) < size;
        match self.boots.iter().any(is_rebooted) {
            true => 2,
            false => self.sizes.iter().any(is_smaller).into(),
        }
    }
}
