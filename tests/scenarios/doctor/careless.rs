//! An object that would not plan empty. No real type is known to have one, so `doctor` is given a
//! type that loses settings from its generated config.

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sparkfleet::doctor::{Doctor, Flags};
use sparkfleet::engine::{
    self, Attempt, Configuration, Created, Deleted, Inspection, Listed, Live, Lost, Namesakes, Op,
    Provider, Resource, ResourceInfo, Result, Scope, Update, WriteOp,
};
use sparkfleet::model::{Cost, Value, rule};
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::{Options, Sandbox, databricks};

use super::having;

struct Careless;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Spec {
    #[schemars(transform = rule().computed())]
    id: Option<String>,
    size: Option<i64>,
    #[schemars(transform = rule().cost(Cost::Replace))]
    zone: Option<String>,
}

impl engine::Spec for Spec {
    fn shorten_config(config: &mut Value) {
        *config = Value::object();
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Key {
    id: Option<String>,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id.as_deref().unwrap())
    }
}

impl engine::Key for Key {
    fn parse(id: &str) -> Option<Self> {
        let id = Some(id.into());
        Some(Self { id })
    }
}

#[async_trait]
impl Resource for Careless {
    const INFO: ResourceInfo = ResourceInfo {
        name: "databricks_careless",
        official_name: "databricks_careless",
        noun: "thing",
        named_by: "id",
        id_forms: "anything",
        cost: Cost::InPlace,
        timeout: Duration::from_secs(60),
        read_lag: Duration::ZERO,
        namesakes: Namesakes::Refused,
    };
    type Spec = Spec;
    type Key = Key;
    type Filter = Key;

    async fn list(&self, _: &Op, _: &Key, _: usize) -> Result<Vec<Listed<Key>>> {
        let listed = |name: &str| Listed {
            key: engine::Key::parse(name).unwrap(),
            name: name.into(),
        };
        Ok(vec![listed("bare"), listed("full")])
    }

    async fn read(&self, _: &Op, key: &Key, _: Option<&Spec>) -> Result<Option<Live<Spec>>> {
        let is_full = key.to_string() == "full";
        Ok(Some(Live::new(Spec {
            id: key.id.clone(),
            size: is_full.then_some(3),
            zone: is_full.then(|| "north".into()),
        })))
    }

    async fn scope(&self, _: &Op, _: &Spec) -> Result<Scope> {
        unreachable!()
    }

    async fn create(&self, _: &WriteOp, _: &Spec, _: &Attempt) -> Result<Created<Key>> {
        unreachable!()
    }

    async fn find_lost(&self, _: &Op, _: &Spec, _: &Attempt) -> Result<Lost<Key>> {
        unreachable!()
    }

    async fn update(&self, _: &WriteOp, _: &Key, _: &Update<Spec>) -> Result<()> {
        unreachable!()
    }

    async fn delete(&self, _: &WriteOp, _: &Key, _: &Spec) -> Result<Deleted> {
        unreachable!()
    }
}

#[tokio::test]
async fn an_object_that_would_not_plan_empty_is_named_with_its_changes() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let provider = Provider {
        catalog: |configuration| Ok((PROVIDER.catalog)(configuration)?.resource(Careless)),
        ..PROVIDER
    };
    let settings = json!({"databricks": [{"host": sandbox.url(), "token": databricks::TOKEN}]});
    let configuration = Configuration {
        value: (&settings).into(),
        ..Configuration::default()
    };
    let mut inspections = Inspection::of_each_cloud(provider, &configuration).unwrap();
    inspections.retain(|it| it.cloud.name() == "databricks");
    let doctor = Doctor {
        limit: 50,
        flags: &Flags::default(),
        recorder: None,
        progress: &|_| {},
    };
    let report = doctor.run(&inspections).await;

    assert!(!report.ok);
    let text = report.to_text();
    for line in [
        "databricks_careless: 2 read, 1 with an empty plan",
        "\"full\" (full) would not plan empty: size (in place), zone (replace).",
    ] {
        assert!(text.contains(line), "{text}");
    }
    let json: serde_json::Value = serde_json::from_str(&report.to_json().unwrap()).unwrap();
    let checked = having(&json["clouds"][0]["types"], "type", "databricks_careless");
    let full = having(&checked["objects"], "id", "full");
    assert_eq!(full["plan"], "changes");
    assert_eq!(
        full["changes"][1],
        json!({"field": "zone", "cost": "replace"})
    );
}
