//! A cluster policy's definition: what it fills in, and what it forbids.

use serde_json::{Map, Value as Json};

use super::access_modes;
use super::client::Api;
use crate::engine::{Access, Result};

/// Rules by path, such as `aws_attributes.availability` or `init_scripts.0.s3.destination`.
pub struct Policy(pub Map<String, Json>);

impl Policy {
    /// One that is gone, or that does not parse, is as unknown as one that we may not read.
    pub async fn get(api: &Api<'_>, id: &str) -> Result<Access<Self>> {
        match api
            .get("/api/2.0/policies/clusters/get", &[("policy_id", id)])
            .await
        {
            Ok(policy) => {
                let definition = policy["definition"].as_str().unwrap_or_default();
                Ok(match serde_json::from_str(definition) {
                    Ok(rules) => Access::Known(Self(rules)),
                    Err(_) => Access::Denied("Its definition is not a JSON object.".into()),
                })
            }
            Err(error) if error.is_final() => Ok(Access::Denied(format!("{error}."))),
            Err(error) => Err(error.into()),
        }
    }

    /// What the policy puts at `path` when a request leaves it out.
    pub fn value(&self, path: &str, with_defaults: bool) -> Option<&Json> {
        let rule = self.0.get(path)?;
        match rule["type"].as_str() {
            Some("fixed") => rule.get("value"),
            _ => rule.get("defaultValue").filter(|_| with_defaults),
        }
    }
}

/// What `rule` demands, if `value` is sure not to meet it.
pub fn unmet(rule: &Json, value: &Json) -> Option<String> {
    let values = &rule["values"];
    let listed = || values.as_array().into_iter().flatten();
    let number = value.as_f64();
    let (least, most) = (&rule["minValue"], &rule["maxValue"]);
    match rule["type"].as_str()? {
        "forbidden" => Some("forbids it".into()),
        "fixed" if !may_match(&rule["value"], value) => {
            Some(format!("fixes it at {}", rule["value"]))
        }
        "allowlist" | "whitelist" if !listed().any(|allowed| may_match(allowed, value)) => {
            Some(format!("allows only {values}"))
        }
        "blocklist" | "blacklist" if listed().any(|blocked| blocked == value) => {
            Some("blocks this value".into())
        }
        "range" if least.as_f64() > Some(number?) => Some(format!("asks for at least {least}")),
        "range" if most.as_f64()? < number? => Some(format!("allows at most {most}")),
        _ => None,
    }
}

/// A policy may name a runtime as `auto:latest-lts`, and a mode by its other name.
fn may_match(allowed: &Json, value: &Json) -> bool {
    let (allowed, value) = (as_text(allowed), as_text(value));
    let number = |text: &str| text.parse::<f64>().ok();
    allowed.eq_ignore_ascii_case(&value)
        || (number(&allowed).is_some() && number(&allowed) == number(&value))
        || [&allowed, &value]
            .iter()
            .any(|text| text.starts_with("auto:"))
        || access_modes::covers(&allowed, &value)
        || access_modes::covers(&value, &allowed)
}

/// A policy may write `true` where the cluster has `"true"`.
pub fn as_text(value: &Json) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}
