//! Gives every resource `disruption`, `max_disruption` and `takeover_sends`, and holds it to the
//! provider's safeguards.
//!
//! The resource and the rest of the engine never see these attributes.

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use schemars::JsonSchema;
use serde::Deserialize;

use super::plan::PAST_DESTROY;
use super::{DynResource, Found, Object, Planned, ResourceDriver, SCHEMA_VERSION, identify};
use crate::engine::safeguards::{LIMITS, Limit};
use crate::engine::{Call, Disruption, Disruptions, Resource, ResourceInfo, Safeguards, validate};
use crate::model::{Block, Diagnostic, Diagnostics, Value, rule};

const DISRUPTION: &str = "disruption";
const LIMIT: &str = "max_disruption";
const TAKEOVER_SENDS: &str = "takeover_sends";

#[derive(Default, Deserialize, JsonSchema)]
struct Attributes {
    /// The most that a plan may do to running work. A plan that would do more fails. Creates and
    /// destroys are not guarded. Default: the provider's `max_disruption`.
    #[schemars(transform = rule().provider_only().one_of(LIMITS).unset_as(""))]
    max_disruption: Option<String>,

    /// In the plan of an update, the worst that it does to running work: `none`, `shrink`,
    /// `restart`, or `replace` if it makes a cluster end. It keeps that value until the next update.
    #[schemars(transform = rule().computed().instead("To set a limit, write max_disruption."))]
    disruption: Option<String>,

    /// In the plan of the first update after a takeover from the official provider, the fields
    /// that it changes in the cloud. `[]` means that it changes only state. Later updates keep it.
    #[schemars(transform = rule().computed())]
    takeover_sends: Option<Vec<String>>,
}

/// An object's values of the [`Attributes`].
#[derive(Clone, Default)]
struct Marks {
    disruption: Value,
    limit: Value,
    takeover_sends: Value,
}

impl Marks {
    fn take(object: &mut Value) -> Self {
        Self {
            disruption: object.take(DISRUPTION),
            limit: object.take(LIMIT),
            takeover_sends: object.take(TAKEOVER_SENDS),
        }
    }

    fn split(object: &Value) -> (Self, Value) {
        let mut body = object.clone();
        (Self::take(&mut body), body)
    }

    fn put(self, object: &mut Value) {
        object.set(DISRUPTION, self.disruption);
        object.set(LIMIT, self.limit);
        object.set(TAKEOVER_SENDS, self.takeover_sends);
    }
}

pub(in crate::engine) struct Guarded<R> {
    driver: ResourceDriver<R>,
    safeguards: Safeguards,
}

impl<R: Resource> Guarded<R> {
    pub fn new(resource: R, safeguards: Safeguards) -> Self {
        Self {
            driver: ResourceDriver::new(resource),
            safeguards,
        }
    }

    fn limit(&self, written: &Value) -> Option<Limit> {
        let source = format!("This resource's {LIMIT}");
        match written.as_str().filter(|text| !text.is_empty()) {
            // Validation has refused any other text.
            Some(text) => Limit::parse(text, source).ok(),
            None if written.is_unknown() => Some(Limit::unknown(source)),
            None => self.safeguards.limit.clone(),
        }
    }

    /// Whether the plan made at apply is sure to be the same.
    fn is_final(&self, config: &Value) -> bool {
        !config.has_unknown() && !self.safeguards.has_unknown_settings
    }

    /// The planned `disruption` of an object that exists. The CLI plans again at apply, once all is
    /// known, and that plan must agree. `planned` has the limit, and neither has `disruption`.
    fn disruption(&self, plan: &Planned, prior: &Value, stored: &Value, config: &Value) -> Value {
        let planned = &plan.object.state;
        if planned == prior && !plan.needs_apply {
            return stored.clone();
        }
        let is_final = self.is_final(config);
        let (worst, least) = plan
            .disruptions
            .as_ref()
            .map_or((None, None), |it| (it.worst(), it.worst_certain()));
        let value = Value::from(Disruption::name(worst));
        // A plan that turns out empty keeps the stored value.
        let may_stay = !is_final && !is_sure_to_differ(planned, prior) && value != *stored;
        let would_be_empty = planned == prior && value == *stored;
        let is_open = !is_final && worst != least;
        match is_open || may_stay || would_be_empty || !plan.replace.is_empty() {
            true => Value::Unknown,
            false => value,
        }
    }

    /// The planned `takeover_sends`, if this is the first update after a takeover.
    fn takeover_sends(&self, plan: &Planned, prior: &Value, config: &Value) -> Option<Value> {
        let fields = plan.takeover_sends.as_deref()?;
        let is_update = plan.object.state != *prior || plan.needs_apply;
        is_update.then(|| match self.is_final(config) {
            true => texts(fields),
            false => Value::Unknown,
        })
    }
}

#[async_trait]
impl<R: Resource> DynResource for Guarded<R> {
    fn schema(&self) -> &'static Block {
        Block::joined::<R::Spec, Attributes>()
    }

    fn identity_schema(&self) -> &'static Block {
        self.driver.identity_schema()
    }

    fn filter_schema(&self) -> &'static Block {
        self.driver.filter_schema()
    }

    fn info(&self) -> ResourceInfo {
        R::INFO
    }

    fn check(&self, config: &Value) -> Diagnostics {
        let (marks, body) = Marks::split(config);
        let mut written = Value::object();
        marks.put(&mut written);
        let mut diagnostics = validate(Block::of::<Attributes>(), &written, |_, _| {});
        diagnostics.0.extend(self.driver.check(&body).0);
        diagnostics
    }

    fn upgrade(&self, call: &Call, source_type: &str, version: i64, json: &[u8]) -> Option<Value> {
        let mut state = self.driver.upgrade(call, source_type, version, json)?;
        if version == SCHEMA_VERSION {
            let stored: Attributes = serde_json::from_slice(json).unwrap_or_default();
            state.set(DISRUPTION, stored.disruption);
            state.set(LIMIT, stored.max_disruption);
            state.set(TAKEOVER_SENDS, stored.takeover_sends.as_deref().map(texts));
        }
        Some(state)
    }

    fn import(&self, call: &Call, id: &str, identity: &Value) -> Option<Object> {
        self.driver.import(call, id, identity)
    }

    fn generate_config(&self, state: &Value) -> Value {
        self.driver.generate_config(&Marks::split(state).1)
    }

    async fn read(&self, call: &Call, mut current: Object) -> Object {
        let marks = Marks::take(&mut current.state);
        let mut read = self.driver.read(call, current).await;
        marks.put(&mut read.state);
        read
    }

    async fn plan(&self, call: &Call, mut prior: Object, config: &Value) -> Planned {
        let (written, body) = Marks::split(config);
        let stored = Marks::take(&mut prior.state);
        let mut state = prior.state.clone();
        let mut plan = self.driver.plan(call, prior, &body).await;
        if plan.object.state.is_null() {
            return plan;
        }
        plan.object.state.set(LIMIT, written.limit.clone());
        // Left unknown, so that no policy takes a replacement for a harmless update.
        let mut disruption = Value::Unknown;
        let mut sends = Value::Null;
        if !state.is_null() {
            state.set(LIMIT, stored.limit);
            disruption = self.disruption(&plan, &state, &stored.disruption, config);
            sends = (self.takeover_sends(&plan, &state, config)).unwrap_or(stored.takeover_sends);
            if let (Some(limit), Some(all)) = (self.limit(&written.limit), &plan.disruptions)
                && let Some(refusal) = refusal(&limit, all, &self.driver.label(&state))
            {
                call.report(refusal);
                identify(call, &[&state]);
            }
        }
        plan.object.state.set(DISRUPTION, disruption);
        plan.object.state.set(TAKEOVER_SENDS, sends);
        plan
    }

    async fn apply(
        &self,
        call: &Call,
        mut prior: Value,
        mut planned: Object,
        config: &Value,
    ) -> Object {
        let is_create = prior.is_null();
        let (stored, mut marks) = (Marks::take(&mut prior), Marks::take(&mut planned.state));
        if marks.disruption.is_unknown() {
            marks.disruption = Disruption::name(None).into();
        }
        if marks.takeover_sends.is_unknown() {
            marks.takeover_sends = Value::Null;
        }
        let (call, body) = (self.safeguards.restrict(call), Marks::split(config).1);
        let mut left = self.driver.apply(&call, prior, planned, &body).await;
        match is_create || !call.has_failed() {
            true => marks.put(&mut left.state),
            false => stored.put(&mut left.state),
        }
        left
    }

    async fn list<'a>(
        &'a self,
        call: &'a Call,
        filter: &Value,
        limit: usize,
        whole: bool,
    ) -> BoxStream<'a, Found> {
        self.driver.list(call, filter, limit, whole).await
    }
}

fn texts(items: &[String]) -> Value {
    Value::List(items.iter().cloned().map(Value::from).collect())
}

fn refusal(limit: &Limit, disruptions: &Disruptions, label: &str) -> Option<Diagnostic> {
    let worst = disruptions
        .worst()
        .filter(|kind| Some(*kind) > limit.most)?;
    let will = match disruptions.worst_certain() == Some(worst) {
        true => "would",
        false => "could",
    };
    let setting = match limit.is_unknown {
        true => "is not known until apply, so it counts as \"none\"".to_owned(),
        false => format!("is {:?}", Disruption::name(limit.most)),
    };
    let (verb, fields) = (worst.verb(), disruptions.fields_beyond(limit.most));
    let detail = format!(
        "Because of: {}.\n\n{} {setting}. To allow the change, set it to {verb:?}. \
         To leave the change for later, put those fields back.\n\n{PAST_DESTROY}",
        fields.join(", "),
        limit.source,
    );
    let does = disruptions.verb(worst);
    let summary = format!("This plan {will} {does} {label}, and {LIMIT} forbids that");
    Some(Diagnostic::error(summary, detail))
}

/// Whether the two differ however the unknowns in `planned` turn out.
fn is_sure_to_differ(planned: &Value, prior: &Value) -> bool {
    match (planned, prior.items()) {
        _ if !planned.has_unknown() => planned != prior,
        (Value::Map(_), _) => {
            let mut keys = planned.entries().chain(prior.entries()).map(|(key, _)| key);
            keys.any(|key| is_sure_to_differ(planned.get(key), prior.get(key)))
        }
        // More elements may be those of a set, which can merge or pair up in any way.
        (Value::List(items), [only]) if items.len() == 1 => is_sure_to_differ(&items[0], only),
        _ => false,
    }
}
