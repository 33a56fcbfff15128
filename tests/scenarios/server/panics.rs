//! A panic becomes a diagnostic. The real resources cannot be made to panic, so the real server
//! is given one that can, and the CLI attaches to it.

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkfleet::engine::{
    self, Attempt, Catalog, Created, Deleted, Listed, Live, Lost, Namesakes, Op, Provider,
    Resource, ResourceInfo, Result, Scope, Update, WriteOp,
};
use sparkfleet::model::{Cost, Diagnostics, Node, rule};
use sparkfleet::provider::{PROVIDER, SOURCE};

use crate::harness::World;

struct Fragile;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Spec {
    #[schemars(transform = rule().computed())]
    id: Option<String>,
    breaks_in: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Key {
    id: String,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)
    }
}

fn reach(step: &str, breaks_in: &str) {
    assert!(step != breaks_in, "it broke in {step}");
}

impl engine::Key for Key {
    fn parse(_: &str) -> Option<Self> {
        None
    }
}

impl engine::Spec for Spec {
    fn validate(config: &Node, _: &mut Diagnostics) {
        reach("validate", config.at("breaks_in").as_str().unwrap());
    }
}

#[async_trait]
impl Resource for Fragile {
    const INFO: ResourceInfo = ResourceInfo {
        name: "fragile",
        official_name: "fragile",
        noun: "vase",
        named_by: "breaks_in",
        id_forms: "nothing",
        cost: Cost::InPlace,
        timeout: Duration::from_secs(60),
        read_lag: Duration::ZERO,
        namesakes: Namesakes::Refused,
    };
    type Spec = Spec;
    type Key = Key;
    type Filter = Key;

    async fn read(&self, _: &Op, _: &Key, prior: Option<&Spec>) -> Result<Option<Live<Spec>>> {
        let lost = Spec {
            id: None,
            breaks_in: "create".into(),
        };
        Ok(Some(Live::new(prior.cloned().unwrap_or(lost))))
    }

    async fn scope(&self, _: &Op, _: &Spec) -> Result<Scope> {
        Ok(Scope::new("shelf", "vase"))
    }

    async fn create(&self, _: &WriteOp, spec: &Spec, _: &Attempt) -> Result<Created<Key>> {
        reach("create", &spec.breaks_in);
        Ok(Created::New(Key { id: "made".into() }))
    }

    async fn find_lost(&self, _: &Op, _: &Spec, _: &Attempt) -> Result<Lost<Key>> {
        Ok(Lost::among([Key { id: "found".into() }]))
    }

    async fn wait_until_ready(&self, _: &WriteOp, _: &Key, spec: &Spec) -> Result<()> {
        reach("settle", &spec.breaks_in);
        Ok(())
    }

    async fn update(&self, _: &WriteOp, _: &Key, update: &Update<Spec>) -> Result<()> {
        reach("update", &update.desired.breaks_in);
        Ok(())
    }

    async fn delete(&self, _: &WriteOp, _: &Key, _: &Spec) -> Result<Deleted> {
        Ok(Deleted::Released)
    }

    async fn list(&self, _: &Op, _: &Key, _: usize) -> Result<Vec<Listed<Key>>> {
        Ok(Vec::new())
    }
}

#[test]
fn a_panic_is_reported_and_what_was_made_stays_in_state() {
    let provider = Provider {
        catalog: |_| Ok(Catalog::default().resource(Fragile)),
        ..PROVIDER
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (setting, server) = runtime
        .block_on(sparkfleet::plugin::serve_reattached(provider, SOURCE))
        .unwrap();
    runtime.spawn(server);
    let world = World::new();
    world.set_env("TF_REATTACH_PROVIDERS", setting);
    let config = |step: &str| {
        format!(
            "resource \"fragile\" \"vase\" {{\nprovider = sparkfleet\nbreaks_in = \"{step}\"\n}}"
        )
    };

    world
        .validate(&config("validate"))
        .errors()
        .expect(&["hit a bug", "it broke in validate"]);

    world
        .apply_error(&config("settle"))
        .errors()
        .expect(&["it broke in settle", "tainted"]);
    assert_eq!(world.state().id("fragile.vase"), "made");

    world.apply(&config("create"));
    assert_eq!(world.state().id("fragile.vase"), "found");

    world
        .apply_error(&config("update"))
        .errors()
        .expect(&["it broke in update"]);
    assert_eq!(
        world.state().attributes("fragile.vase")["breaks_in"],
        "create"
    );
}
