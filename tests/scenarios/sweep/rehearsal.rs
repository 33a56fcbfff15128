//! A journey without any fault: where it starts, what it sends, and how it must end.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sparkfleet::model::json;
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::emr::Emr;
use sparkfleet::sandbox::{Cloud, Exchange, Sandbox};

use super::journey::Journey;
use crate::harness::World;
use crate::trials::{assert_same, stopped_clusters};

const STATE_FILE: &str = "terraform.tfstate";

pub struct Rehearsal {
    pub journey: Journey,
    pub requests: Vec<Exchange>,
    pub restarts: u32,
    stopped: usize,
    start: Snapshot,
    bystanders: Vec<String>,
    cloud: Value,
    state: Value,
}

impl Rehearsal {
    pub fn of(journey: Journey) -> Self {
        let world = World::new();
        journey.add_bystander(&world.sandbox);
        let bystanders = ids(&journey, &world);
        if let Some(config) = journey.destroyed_earlier() {
            world.try_apply(&config).succeeded();
            world.destroy();
        }
        if let Some(config) = journey.before() {
            world.try_apply(&config).succeeded();
        }
        let start = Snapshot::of(&world);
        journey.aim_applies(&world);
        let apply = world.try_apply(&journey.after()).succeeded();
        assert!(!apply.writes().is_empty(), "{journey} writes nothing");
        Self {
            journey,
            requests: apply.requests().to_vec(),
            restarts: restarts(&world),
            stopped: stopped_clusters(&world.sandbox).len(),
            start,
            bystanders,
            cloud: journey.kind.settings(&world.sandbox),
            state: settings_in_state(&journey, &world),
        }
    }

    /// A new world at the journey's start.
    pub fn stage(&self) -> World {
        let world = World::new();
        self.start.restore(&world);
        self.journey.aim_applies(&world);
        world
    }

    /// Checks that `world` has ended as the rehearsal did.
    pub fn assert_same_end(&self, world: &World, story: &str) {
        let journey = &self.journey;
        let cloud = journey.kind.settings(&world.sandbox);
        assert_same(&cloud, &self.cloud, format!("in the cloud, after\n{story}"));
        let stopped = stopped_clusters(&world.sandbox).len();
        assert_eq!(stopped, self.stopped, "stopped, after\n{story}");
        let state = settings_in_state(journey, world);
        assert_same(&state, &self.state, format!("in state, after\n{story}"));

        let plan = world.plan(&journey.after());
        assert!(plan.is_empty(), "{}\nafter\n{story}", plan.text());
        if !state.is_null() {
            let mut new = ids(journey, world);
            new.retain(|id| !self.bystanders.contains(id));
            assert_eq!(new, [id_in_state(journey, world)], "after\n{story}");
        }
    }
}

fn ids(journey: &Journey, world: &World) -> Vec<String> {
    let objects = journey.kind.objects(&world.sandbox).into_iter();
    objects.map(|object| object.id).collect()
}

fn id_in_state(journey: &Journey, world: &World) -> String {
    let attributes = world.state().attributes(&journey.address());
    attributes[journey.kind.id_attribute()]
        .as_str()
        .unwrap()
        .to_owned()
}

/// State less what differs between two sandboxes, or with time. Null if it holds nothing.
fn settings_in_state(journey: &Journey, world: &World) -> Value {
    let (state, schema) = (world.state(), journey.kind.schema());
    if state.addresses().is_empty() {
        return Value::Null;
    }
    assert_eq!(state.addresses(), [journey.address()]);
    let stored = json::from_state(schema, &state.attributes(&journey.address())).unwrap();
    // `disruption` tells of the last update, which after a fault had only the rest to do.
    let settings = schema.without(&stored, |field, _| {
        field.rule.volatile || field.name == "disruption"
    });
    let text = Value::from(&settings)
        .to_string()
        .replace(&id_in_state(journey, world), "[id]")
        .replace(&world.sandbox.url(), "[url]");
    let mut settings: Value = serde_json::from_str(&text).unwrap();
    // An EMR cluster's groups get new ids with it.
    for pointer in ["/master_instance_group/0/id", "/core_instance_group/0/id"] {
        if let Some(id) = settings.pointer_mut(pointer) {
            *id = "[id]".into();
        }
    }
    settings
}

/// How often a running Databricks cluster has been restarted.
pub fn restarts(world: &World) -> u32 {
    world.sandbox.with(|workspace: &mut Databricks, _| {
        workspace
            .clusters
            .values()
            .map(|cluster| cluster.restarts)
            .sum()
    })
}

/// Saves each case an apply.
struct Snapshot {
    clouds: [Value; 3],
    state: Option<Value>,
    url: String,
}

impl Snapshot {
    fn of(world: &World) -> Self {
        let sandbox = &world.sandbox;
        Self {
            clouds: [
                save::<Databricks>(sandbox),
                save::<Emr>(sandbox),
                save::<Dataproc>(sandbox),
            ],
            state: world
                .path(STATE_FILE)
                .exists()
                .then(|| serde_json::from_str(&world.read(STATE_FILE)).unwrap()),
            url: sandbox.url(),
        }
    }

    fn restore(&self, world: &World) {
        let [databricks, emr, dataproc] = self.clouds.clone();
        load::<Databricks>(&world.sandbox, databricks);
        load::<Emr>(&world.sandbox, emr);
        load::<Dataproc>(&world.sandbox, dataproc);
        if let Some(state) = &self.state {
            world.write(STATE_FILE, self.moved(state.clone(), &world.sandbox.url()));
        }
    }

    /// State and its private data say where each object is, and each sandbox has its own port.
    fn moved(&self, mut state: Value, url: &str) -> String {
        for resource in state["resources"].as_array_mut().unwrap() {
            let private = resource.pointer_mut("/instances/0/private");
            if let Some(Value::String(private)) = private {
                let notes = String::from_utf8(BASE64_STANDARD.decode(&private).unwrap()).unwrap();
                *private = BASE64_STANDARD.encode(notes.replace(&self.url, url));
            }
        }
        state.to_string().replace(&self.url, url)
    }
}

fn save<C: Cloud>(sandbox: &Sandbox) -> Value {
    sandbox.with(|cloud: &mut C, _| serde_json::to_value(cloud).unwrap())
}

fn load<C: Cloud>(sandbox: &Sandbox, saved: Value) {
    sandbox.with(|cloud: &mut C, _| *cloud = serde_json::from_value(saved).unwrap());
}
