//! Calls one resource as the CLI would, without a process for each step.

use std::sync::Arc;

use serde_json::json;
use sparkfleet::engine::{Call, Catalog, Configuration, DynResource, Object, SCHEMA_VERSION};
use sparkfleet::model::msgpack;
use sparkfleet::model::{Block, Diagnostics, Path, Severity, Step, Value, json};
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::{Flavour, Options, Sandbox, databricks, dataproc, emr};
use tokio::runtime::{Builder, Runtime};

use super::{hints, rules};
use crate::harness::Action;
use crate::trials::{Kind, assert_same};

pub struct Driver {
    pub sandbox: Sandbox,
    pub stored: Object,
    kind: Kind,
    resource: Arc<dyn DynResource>,
    runtime: Runtime,
}

#[derive(Debug)]
pub struct Plan {
    pub action: Action,
    /// For a replacement, the new object.
    pub planned: Object,
    pub restarts: bool,
    /// Whether it warns that the apply stops if an unknown value forces a replacement.
    pub may_stop: bool,
    pub warnings: Vec<String>,
}

/// The errors of a plan or an apply.
pub type Refusal = String;

/// The resource as a newly started provider serves it.
pub fn configured(kind: Kind, url: &str) -> Arc<dyn DynResource> {
    catalog(url).resources[kind.name()].clone()
}

pub fn catalog(url: &str) -> Catalog {
    catalog_checking_policies(url, "error")
}

fn catalog_checking_policies(url: &str, policy_check: &str) -> Catalog {
    let settings = json!({
        "databricks": {"host": url, "token": databricks::TOKEN, "rate_limit": 1000, "policy_check": policy_check},
        "aws": {"endpoint": url, "region": emr::REGION, "access_key": emr::ACCESS_KEY, "secret_key": emr::SECRET_KEY},
        "google": {"endpoint": url, "project": dataproc::PROJECT, "region": dataproc::REGION, "access_token": dataproc::TOKEN},
    });
    let configuration = Configuration {
        value: json::from_state((PROVIDER.settings)(), &settings).unwrap(),
        cli_version: "1.15.0".into(),
    };
    (PROVIDER.catalog)(&configuration).unwrap()
}

impl Driver {
    pub fn new(kind: Kind, flavour: Flavour) -> Self {
        let sandbox = Sandbox::start(Options {
            flavour,
            ..Options::default()
        })
        .unwrap();
        hints::furnish(kind, &sandbox);
        Self {
            resource: configured(kind, &sandbox.url()),
            sandbox,
            stored: Object::default(),
            kind,
            runtime: Builder::new_current_thread().enable_all().build().unwrap(),
        }
    }

    pub fn schema(&self) -> &'static Block {
        self.resource.schema()
    }

    /// Whether the config passes validation, and the plan of a create.
    pub fn accepts(&self, config: &Value) -> bool {
        hints::is_complete(self.schema(), config)
            && self.is_well_formed(config)
            && self.propose(&Object::default(), config).is_ok()
    }

    pub fn is_well_formed(&self, config: &Value) -> bool {
        !self.resource.check(config).has_errors()
    }

    /// The state of an object that is just as the config says, whether or not a plan would make it.
    pub fn as_if_created(&self, config: &Value) -> Value {
        let (call, config) = (Call::default(), self.wire(config));
        let planned = self
            .runtime
            .block_on(self.resource.plan(&call, Object::default(), &config));
        let mut state = planned.object.state.without_unknowns();
        state.set("id", "existing");
        state.set("effective_labels", state.get("terraform_labels").clone());
        state.set("effective_tags", state.get("tags_all").clone());
        self.wire(&state)
    }

    pub fn plan_destroy(&self) -> Result<Object, Refusal> {
        let call = Call::default();
        let planned =
            self.runtime
                .block_on(self.resource.plan(&call, self.stored.clone(), Value::NULL));
        refusal(&call.take_diagnostics()).map(|()| planned.object)
    }

    pub fn destroy(&mut self) {
        let planned = self.plan_destroy().unwrap();
        self.carry_out(planned, Value::NULL).unwrap();
    }

    /// Plans against the stored state, without a refresh.
    pub fn plan(&self, config: &Value) -> Result<Plan, Refusal> {
        let config = &self.wire(config);
        refusal(&self.resource.check(config))?;
        let (plan, replace) = self.propose(&self.stored, config)?;
        let prior = &self.stored.state;
        let forces_replacement = |path: &Path| {
            let (before, after) = (at(prior, path), at(&plan.planned.state, path));
            assert!(
                !before.is_null() || !after.is_null(),
                "{path} is in neither state nor plan"
            );
            before != after
        };
        if !replace.iter().any(forces_replacement) {
            return Ok(plan);
        }
        let (creation, _) = self.propose(&Object::default(), config)?;
        Ok(Plan {
            action: Action::Replace,
            ..creation
        })
    }

    /// Plans and applies, and checks that the next plan is empty.
    pub fn apply(&mut self, config: &Value) -> Result<Plan, Refusal> {
        self.apply_after_refreshes(config, 0)
    }

    /// The same, in a provider that has refreshed this often before it writes.
    pub fn apply_after_refreshes(
        &mut self,
        config: &Value,
        refreshes: usize,
    ) -> Result<Plan, Refusal> {
        let plan = self.plan(config)?;
        self.resource = configured(self.kind, &self.sandbox.url());
        (0..refreshes).for_each(|_| self.refresh());
        if plan.action == Action::Replace {
            self.carry_out(self.plan_destroy()?, Value::NULL)?;
        }
        if plan.action != Action::NoOp {
            self.carry_out(plan.planned.clone(), config)?;
        }
        self.refresh();
        let next = self.plan(config).unwrap();
        let story = format!("in the plan after applying {config}");
        let [planned, stored] = [&next.planned, &self.stored].map(|object| (&object.state).into());
        assert_same(&planned, &stored, &story);
        assert_eq!(next.action, Action::NoOp, "{story}");
        Ok(plan)
    }

    pub fn stop_checking_policies(&mut self) {
        let catalog = catalog_checking_policies(&self.sandbox.url(), "off");
        self.resource = catalog.resources[self.kind.name()].clone();
    }

    /// Forgets the object, and makes a new one in the same run.
    pub fn create_another(&mut self, config: &Value) -> Result<(), Refusal> {
        self.stored = Object::default();
        self.carry_out(self.plan(config)?.planned, config)
    }

    /// Forgets the object, and imports it by the id that a user would give.
    pub fn import(&mut self) {
        let text = |name| self.stored.state.get(name).as_str().unwrap();
        let id = match self.kind {
            Kind::Fleet => format!("{}/{}", text("cluster_id"), text("id")),
            _ => text("id").to_owned(),
        };
        let call = Call::default();
        let imported = self.resource.import(&call, &id, Value::NULL);
        refusal(&call.take_diagnostics()).unwrap();
        self.stored = imported.unwrap();
        self.refresh();
    }

    pub fn generated_config(&self) -> Value {
        self.wire(&self.resource.generate_config(&self.stored.state))
    }

    fn propose(&self, prior: &Object, config: &Value) -> Result<(Plan, Vec<Path>), Refusal> {
        let call = Call::default();
        let mut reply = self
            .runtime
            .block_on(self.resource.plan(&call, prior.clone(), config));
        let diagnostics = call.take_diagnostics();
        refusal(&diagnostics)?;
        reply.object.state = self.wire(&reply.object.state);
        rules::assert_valid_plan(self.schema(), &prior.state, config, &reply.object.state);
        let action = match &prior.state {
            Value::Null => Action::Create,
            state if *state == reply.object.state => Action::NoOp,
            _ => Action::Update,
        };
        let restarts = diagnostics
            .0
            .iter()
            .any(|warning| warning.summary.contains(" restart "));
        let mut details = diagnostics.0.iter().map(|warning| &warning.detail);
        let may_stop = details.any(|detail| detail.contains("the apply stops before"));
        Ok((
            Plan {
                action,
                planned: reply.object,
                restarts,
                may_stop,
                warnings: diagnostics
                    .0
                    .iter()
                    .map(|it| format!("{}: {}", it.summary, it.detail))
                    .collect(),
            },
            reply.replace,
        ))
    }

    fn carry_out(&mut self, planned: Object, config: &Value) -> Result<(), Refusal> {
        let (call, prior, promised) = (
            Call::default(),
            self.stored.state.clone(),
            planned.state.clone(),
        );
        let config = self.wire(config);
        let applied =
            self.runtime
                .block_on(self.resource.apply(&call, prior.clone(), planned, &config));
        refusal(&call.take_diagnostics())
            .map_err(|errors| format!("{errors}\nfrom {prior}\nto   {config}"))?;
        rules::assert_keeps_promise(self.schema(), &promised, &self.wire(&applied.state));
        self.store(applied);
        Ok(())
    }

    pub fn refresh(&mut self) {
        let call = Call::default();
        let read = self
            .runtime
            .block_on(self.resource.read(&call, self.stored.clone()));
        refusal(&call.take_diagnostics()).unwrap();
        self.store(read);
    }

    /// The CLI keeps state as JSON, and hands it back through an upgrade.
    fn store(&mut self, mut object: Object) {
        assert!(!object.state.has_unknown(), "{:?}", object.state);
        if !object.state.is_null() {
            let stored = serde_json::Value::from(&self.wire(&object.state)).to_string();
            let opened = self.resource.upgrade(
                &Call::default(),
                self.kind.name(),
                SCHEMA_VERSION,
                stored.as_bytes(),
            );
            object.state = self.wire(&opened.unwrap());
        }
        self.stored = object;
    }

    fn wire(&self, value: &Value) -> Value {
        msgpack::decode(self.schema(), &msgpack::encode(self.schema(), value)).unwrap()
    }
}

fn refusal(diagnostics: &Diagnostics) -> Result<(), Refusal> {
    let errors = diagnostics
        .0
        .iter()
        .filter(|problem| problem.severity == Severity::Error);
    let errors: Vec<_> = errors
        .map(|error| format!("{}: {}", error.summary, error.detail))
        .collect();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors.join("\n"))
    }
}

fn at<'a>(object: &'a Value, path: &Path) -> &'a Value {
    path.0.iter().fold(object, |value, step| match step {
        Step::Name(name) | Step::Key(name) => value.get(name),
        Step::Index(_) if value.is_unknown() => value,
        Step::Index(index) => value.items().get(*index).unwrap_or(Value::NULL),
    })
}
