//! Makes the sandbox answer as a later version of its API might.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use heck::ToLowerCamelCase;
use serde_json::{Map, Value as Json, json};
use sparkfleet::sandbox::{Exchange, Reply, Sandbox, Serve};

use crate::trials;

/// The member that every object gains.
const NEW_MEMBER: &str = "addedLater";
/// The label that every Dataproc cluster gains.
const NEW_LABEL: &str = "goog-dataproc-added-later";
/// Ends each enum value that is new.
const NEW_VALUE: &str = "_NEXT";

/// Their keys are data, so one more would be no new member.
const MAPS: [&str; 17] = [
    "LogTypeUploadPolicy",
    "LogTypes",
    "Properties",
    "componentVersion",
    "custom_tags",
    "default_tags",
    "hdfsMetrics",
    "httpPorts",
    "instanceMachineTypes",
    "labels",
    "metadata",
    "parameters",
    "properties",
    "resourceManagerTags",
    "spark_conf",
    "spark_env_vars",
    "userServiceAccountMapping",
];
const STATES: [&str; 3] = ["State", "state", "status"];

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Novelty {
    None,
    /// One more member in each object, at every depth.
    Members,
    /// New enum values, where no request has ever set the member.
    UnsentValues,
    /// New enum values throughout, as if someone had chosen them.
    Values,
    States,
}

pub struct NewerCloud(Arc<Mutex<Inner>>);

struct Inner {
    novelty: Novelty,
    seed: u64,
    /// The names of the members that writes have set.
    sent: BTreeSet<String>,
    /// The object as it was last read, as a request would hold it.
    held: Json,
    replies_changed: usize,
    erased: Vec<String>,
}

impl NewerCloud {
    pub fn over(sandbox: &Sandbox, novelty: Novelty, seed: u64) -> Self {
        let inner = Arc::new(Mutex::new(Inner {
            novelty,
            seed,
            sent: BTreeSet::new(),
            held: Json::Null,
            replies_changed: 0,
            erased: Vec::new(),
        }));
        let shared = inner.clone();
        sandbox.intercept(move |exchange, serve| shared.lock().unwrap().answer(exchange, serve));
        Self(inner)
    }

    pub fn switch_to(&self, novelty: Novelty) {
        self.0.lock().unwrap().novelty = novelty;
    }

    pub fn replies_changed(&self) -> usize {
        self.0.lock().unwrap().replies_changed
    }

    /// Where a write has replaced an object or a list, and left out what was new in it.
    pub fn erased(&self) -> Vec<String> {
        self.0.lock().unwrap().erased.clone()
    }
}

impl Inner {
    fn answer(&mut self, exchange: &Exchange, serve: Serve) -> Reply {
        let mut request = exchange.request.clone();
        if exchange.is_write {
            self.judge(exchange);
            request.json = as_of_today(&request.json);
            note_names(&request.json, &mut self.sent);
        }
        let mut reply = serve(&request);
        if let Ok(today) = serde_json::from_str::<Json>(&reply.body) {
            let mut body = today.clone();
            self.renew(&mut body, "", reply.status == 200);
            self.replies_changed += usize::from(body != today);
            self.hold(&exchange.operation, &body);
            reply.body = body.to_string();
        }
        reply
    }

    /// The same member changes alike in every reply, whatever holds it.
    fn renew(&self, json: &mut Json, name: &str, is_success: bool) {
        match json {
            Json::Object(labels) if name == "labels" && self.novelty == Novelty::Members => {
                labels.insert(NEW_LABEL.into(), "yes".into());
            }
            Json::Object(_) if MAPS.contains(&name) => {}
            Json::Object(members) => {
                for (name, member) in members.iter_mut() {
                    self.renew(member, name, is_success);
                }
                if self.novelty == Novelty::Members {
                    let values = [
                        json!("text"),
                        json!(7),
                        json!(true),
                        json!([1.5, "two"]),
                        json!({"inner": {"list": [{"id": 1}]}}),
                    ];
                    let value = trials::rng(self.seed).choice(values).unwrap();
                    members.insert(NEW_MEMBER.into(), value);
                }
            }
            Json::Array(items) => {
                for item in items {
                    self.renew(item, name, is_success);
                }
            }
            Json::String(word) if is_success && is_enum(name, word) => {
                let is_new = match self.novelty {
                    Novelty::None | Novelty::Members => false,
                    Novelty::States => STATES.contains(&name),
                    _ if STATES.contains(&name) => false,
                    Novelty::UnsentValues => !self.sent.contains(name),
                    Novelty::Values => trials::rng((self.seed, name)).f32() < 0.7,
                };
                if is_new {
                    word.push_str(NEW_VALUE);
                }
            }
            _ => {}
        }
    }

    fn hold(&mut self, operation: &str, reply: &Json) {
        self.held = match operation {
            "clusters/get" => reply["spec"].clone(),
            "instance-pools/get" | "policies/clusters/get" | "clusters.get" => reply.clone(),
            "ListInstanceFleets" => {
                // The other two came with the cluster.
                let fleet = &reply["InstanceFleets"][2];
                json!({"InstanceFleet": {
                    "InstanceTypeConfigs": fleet["InstanceTypeSpecifications"],
                    "ResizeSpecifications": fleet["ResizeSpecifications"],
                }})
            }
            _ => return,
        }
    }

    fn judge(&mut self, exchange: &Exchange) {
        let (held, sent) = (&self.held, &exchange.request.json);
        match exchange.operation.as_str() {
            "clusters/edit" => {
                for (name, member) in held.as_object().into_iter().flatten() {
                    if sent.get(name).is_none() && has_novelty(member) {
                        self.erased.push(format!("/{name}"));
                    }
                }
                find_erased(held, sent, "", &mut self.erased);
            }
            "instance-pools/edit" | "policies/clusters/edit" | "ModifyInstanceFleet" => {
                find_erased(held, sent, "", &mut self.erased);
            }
            "clusters.patch" => {
                let mask = exchange.request.param("updateMask").unwrap_or_default();
                for path in mask.split(',') {
                    let steps = path.split('.').map(|step| step.to_lower_camel_case());
                    let pointer: String = steps.map(|step| format!("/{step}")).collect();
                    match (held.pointer(&pointer), sent.pointer(&pointer)) {
                        (Some(held), Some(sent)) => {
                            find_erased(held, sent, &pointer, &mut self.erased);
                        }
                        (Some(held), None) if has_novelty(held) => self.erased.push(pointer),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
}

fn is_enum(name: &str, word: &str) -> bool {
    let is_id = name.ends_with("_id") || name.ends_with("Id");
    let is_shouted = word.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    // Whatever else is new, an EMR cluster has these nodes.
    let is_role = matches!(word, "MASTER" | "CORE");
    !is_id && !is_role && is_shouted && word.len() > 1
}

fn has_novelty(json: &Json) -> bool {
    as_of_today(json) != *json
}

/// What the sandbox can take: it refuses what it does not know.
fn as_of_today(json: &Json) -> Json {
    match json {
        Json::Object(members) => members
            .iter()
            .filter(|(name, _)| ![NEW_MEMBER, NEW_LABEL].contains(&name.as_str()))
            .map(|(name, member)| (name.clone(), as_of_today(member)))
            .collect::<Map<_, _>>()
            .into(),
        Json::Array(items) => items.iter().map(as_of_today).collect(),
        // EMR takes some values in another spelling than it gives them.
        Json::String(word) => word.replace(NEW_VALUE, "").replace("-next", "").into(),
        other => other.clone(),
    }
}

fn note_names(json: &Json, names: &mut BTreeSet<String>) {
    for (name, member) in json.as_object().into_iter().flatten() {
        names.insert(name.clone());
        note_names(member, names);
    }
    for item in json.as_array().into_iter().flatten() {
        note_names(item, names);
    }
}

fn find_erased(held: &Json, sent: &Json, pointer: &str, erased: &mut Vec<String>) {
    match (held, sent) {
        (Json::Object(held), Json::Object(sent)) => {
            for (name, member) in held {
                let pointer = format!("{pointer}/{name}");
                let is_new = [NEW_MEMBER, NEW_LABEL].contains(&name.as_str());
                match sent.get(name) {
                    kept if is_new && kept != Some(member) => erased.push(pointer),
                    Some(sent) => find_erased(member, sent, &pointer, erased),
                    None => {}
                }
            }
        }
        (Json::Array(held), Json::Array(sent)) => {
            for (index, sent) in sent.iter().enumerate() {
                let is_same = |held: &&Json| match sent.get("InstanceType") {
                    Some(name) => held["InstanceType"] == *name,
                    None => as_of_today(held) == as_of_today(sent),
                };
                if let Some(held) = held.iter().find(is_same) {
                    find_erased(held, sent, &format!("{pointer}/{index}"), erased);
                }
            }
        }
        _ if has_novelty(held) && !has_novelty(sent) => erased.push(pointer.into()),
        _ => {}
    }
}
