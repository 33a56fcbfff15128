//! What a replay needs to know of each kind of object.

use std::collections::BTreeMap;

use serde_json::Value;
use sparkfleet::sandbox::{Exchange, Reply};

use super::checks::{Check, Stage};
use super::recording::{Recording, Replies};
use super::{databricks, dataproc, emr, emr_cluster};

const ALL: [&dyn Subject; 6] = [
    &databricks::Cluster,
    &databricks::Pool,
    &databricks::Policy,
    &dataproc::Cluster,
    &emr::Fleet,
    &emr_cluster::Cluster,
];

pub trait Subject: Sync {
    fn cloud(&self) -> &'static str;

    fn resource_type(&self) -> &'static str;

    /// The key of the reply that reads the object.
    fn read_key(&self, import_id: &str) -> String;

    fn not_applicable(&self) -> Option<&'static str> {
        None
    }

    fn checks(&self, recording: &Recording) -> Vec<Check>;

    /// The sandbox's provider block, pointed at the object's project or region.
    fn place(&self, _recording: &Recording, block: String) -> String {
        block
    }

    /// Answers a request that has no recorded reply. A write changes `live` as the cloud would.
    /// `None` leaves it to the sandbox, which has none of the recording's objects.
    fn answer(&self, live: &mut Recording, exchange: &Exchange) -> Option<Reply>;
}

/// A subject that takes a harmless edit.
pub trait Editable {
    /// Makes the edit to the generated config.
    fn edit(&self, stage: &Stage);

    /// All that is wrong with the one request that the edit sent.
    fn faults(&self, recording: &Recording, sent: &Exchange) -> Vec<String>;
}

pub fn of(import_id: &str, replies: &Replies) -> Option<&'static dyn Subject> {
    let is_read = |subject: &&dyn Subject| replies.0.contains_key(&subject.read_key(import_id));
    ALL.into_iter().find(is_read)
}

/// The scalars of a document, by JSON pointer.
pub type Leaves = BTreeMap<String, Value>;

pub fn leaves(json: &Value) -> Leaves {
    let within = |name: &str, inner| {
        let inner = leaves(inner).into_iter();
        let named = inner.map(|(rest, leaf)| (format!("/{name}{rest}"), leaf));
        named.collect::<Vec<_>>()
    };
    match json {
        Value::Null => Leaves::new(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(name, member)| within(name, member))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(index, item)| within(&index.to_string(), item))
            .collect(),
        // -1 and -1.0 are one number.
        Value::Number(number) => [(String::new(), number.as_f64().into())].into(),
        scalar => [(String::new(), scalar.clone())].into(),
    }
}

/// How a request that replaces an object departs from what it should hold. A value may be on one
/// side only if `is_implied` says that leaving it out means the same.
pub fn departures(
    wanted: &Leaves,
    sent: &Leaves,
    is_implied: impl Fn(&str, &Value) -> bool,
) -> Vec<String> {
    let mut found = Vec::new();
    for (pointer, value) in wanted {
        match sent.get(pointer) {
            Some(other) if other != value => {
                found.push(format!("it sends {pointer} as {other}, not {value}"));
            }
            None if !is_implied(pointer, value) => {
                found.push(format!("it loses {pointer} = {value}"));
            }
            _ => {}
        }
    }
    for (pointer, value) in sent {
        if !wanted.contains_key(pointer) && !is_implied(pointer, value) {
            found.push(format!("it adds {pointer} = {value}"));
        }
    }
    found
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
