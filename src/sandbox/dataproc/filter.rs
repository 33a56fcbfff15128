//! The filter language of `clusters.list`.

use serde_json::Value;

use super::proto_json::text;
use super::status::{Outcome, Status};

const ACTIVE: [&str; 3] = ["CREATING", "UPDATING", "RUNNING"];
const INACTIVE: [&str; 4] = ["DELETING", "ERROR", "STOPPING", "STOPPED"];

pub struct Filter(Vec<(Field, String)>);

enum Field {
    Name,
    State,
    Label(String),
}

impl Filter {
    pub fn parse(filter: &str) -> Outcome<Self> {
        let invalid = || Status::invalid(format!("Invalid filter: '{filter}'"));
        let spaced = filter.replace('=', " = ");
        let words: Vec<&str> = spaced
            .split_whitespace()
            .filter(|word| *word != "AND")
            .collect();
        let terms = words.chunks(3).map(|term| {
            let [field, "=", value] = term else {
                return Err(invalid());
            };
            let value = value.trim_matches('"');
            let is_state = ACTIVE.contains(&value)
                || INACTIVE.contains(&value)
                || matches!(value, "ACTIVE" | "INACTIVE" | "*");
            let field = match *field {
                "clusterName" => Field::Name,
                "status.state" if is_state => Field::State,
                other => Field::Label(
                    other
                        .strip_prefix("labels.")
                        .ok_or_else(invalid)?
                        .to_owned(),
                ),
            };
            Ok((field, value.to_owned()))
        });
        terms.collect::<Outcome<_>>().map(Self)
    }

    pub fn matches(&self, cluster: &Value) -> bool {
        self.0.iter().all(|(field, wanted)| {
            let actual = match field {
                Field::Name => &cluster["clusterName"],
                Field::State => &cluster["status"]["state"],
                Field::Label(key) => &cluster["labels"][key],
            };
            match (field, wanted.as_str()) {
                (_, "*") => actual.is_string(),
                (Field::State, "ACTIVE") => ACTIVE.contains(&text(actual)),
                (Field::State, "INACTIVE") => INACTIVE.contains(&text(actual)),
                _ => actual == wanted,
            }
        })
    }
}
