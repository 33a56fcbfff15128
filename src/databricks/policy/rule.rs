//! One rule of a definition.

use regex_lite::Regex;
use serde_json::Value as Json;

const TYPES: &str = "fixed, forbidden, allowlist, blocklist, regex, range or unlimited";
/// Java, whose syntax the service is taken to use, reads these otherwise than our library does.
const NOT_PORTABLE: [&str; 7] = ["\\<", "\\>", "\\v", "\\b{", "[:", "(?U", "(?x"];
/// Longer numbers may differ and still be equal as doubles.
const EXACT_DIGITS: usize = 15;

pub struct Rule<'a> {
    pub limit: Limit<'a>,
    json: &'a Json,
}

#[derive(Clone, Copy)]
pub enum Limit<'a> {
    Fixed(&'a Json),
    Forbidden,
    Allowed(&'a [Json]),
    Blocked(&'a [Json]),
    Pattern(&'a str),
    Range(Option<f64>, Option<f64>),
    Unlimited,
}

/// Why a rule cannot be applied. Each text goes on from "The rule for PATH".
pub enum Flaw {
    Malformed(String),
    /// A later service may know it.
    Unfamiliar(String),
}

impl<'a> Rule<'a> {
    pub fn parse(json: &'a Json) -> Result<Self, Flaw> {
        let lacks = |what: &str| Flaw::Malformed(format!("needs {what}"));
        let values = || {
            let values = json["values"].as_array().map(Vec::as_slice);
            values.ok_or_else(|| lacks("a list named values"))
        };
        let bound = |name: &str| match &json[name] {
            Json::Null => Ok(None),
            bound => number(&as_text(bound))
                .map(Some)
                .ok_or_else(|| lacks(&format!("a number as its {name}"))),
        };
        let kind = json["type"].as_str();
        let limit = match kind.ok_or_else(|| lacks(&format!("a type: {TYPES}")))? {
            "fixed" => match &json["value"] {
                Json::Null => return Err(lacks("a value")),
                Json::Array(_) | Json::Object(_) => {
                    let what = "has a value that is no string, number or boolean";
                    return Err(Flaw::Unfamiliar(what.into()));
                }
                value => Limit::Fixed(value),
            },
            "forbidden" => Limit::Forbidden,
            "allowlist" | "whitelist" => Limit::Allowed(values()?),
            "blocklist" | "blacklist" => Limit::Blocked(values()?),
            "regex" => Limit::Pattern(json["pattern"].as_str().ok_or_else(|| lacks("a pattern"))?),
            "range" => Limit::Range(bound("minValue")?, bound("maxValue")?),
            "unlimited" => Limit::Unlimited,
            other => {
                let what = format!("has the type {other:?}, which is not one of {TYPES}");
                return Err(Flaw::Unfamiliar(what));
            }
        };
        Ok(Self { limit, json })
    }

    /// What it puts in place of an absent value.
    pub fn fill(&self, with_defaults: bool) -> Option<&'a Json> {
        match self.limit {
            Limit::Fixed(value) => Some(value),
            Limit::Forbidden => None,
            _ => Some(&self.json["defaultValue"]).filter(|value| with_defaults && !value.is_null()),
        }
    }

    pub fn admits_absence(&self) -> bool {
        match self.limit {
            Limit::Fixed(_) => false,
            Limit::Forbidden => true,
            _ => as_text(&self.json["isOptional"]) == "true",
        }
    }

    /// `None` for a pattern that we cannot match as the service does.
    pub fn admits(&self, text: &str) -> Option<bool> {
        Some(match self.limit {
            Limit::Fixed(value) => is_same(value, text),
            Limit::Forbidden => false,
            Limit::Allowed(values) => values.iter().any(|value| is_same(value, text)),
            Limit::Blocked(values) => !values
                .iter()
                .any(|value| value == text || (!value.is_string() && is_same(value, text))),
            Limit::Pattern(pattern) => whole(pattern)?.is_match(text),
            Limit::Range(least, most) => number(text).is_some_and(|number| {
                least.is_none_or(|least| least <= number) && most.is_none_or(|most| number <= most)
            }),
            Limit::Unlimited => true,
        })
    }

    /// The values that it names.
    pub fn named(&self) -> impl Iterator<Item = String> {
        let values = match self.limit {
            Limit::Fixed(value) => std::slice::from_ref(value),
            Limit::Allowed(values) | Limit::Blocked(values) => values,
            _ => &[],
        };
        values.iter().map(as_text)
    }

    /// Goes on from "The rule for PATH".
    pub fn demand(&self) -> String {
        let listed = |values: &[Json]| {
            let each: Vec<_> = values.iter().map(Json::to_string).collect();
            format!("[{}]", each.join(", "))
        };
        match self.limit {
            Limit::Fixed(value) => format!("fixes it at {value}"),
            Limit::Forbidden => "forbids it".into(),
            Limit::Allowed(values) => format!("allows only {}", listed(values)),
            Limit::Blocked(values) => format!("allows any value but {}", listed(values)),
            Limit::Pattern(pattern) => format!("allows only what matches {pattern}"),
            Limit::Range(Some(least), Some(most)) => {
                format!("allows at least {least} and at most {most}")
            }
            Limit::Range(Some(least), None) => format!("allows at least {least}"),
            Limit::Range(None, Some(most)) => format!("allows at most {most}"),
            Limit::Range(None, None) => "allows any number".into(),
            Limit::Unlimited => "asks for a value".into(),
        }
    }
}

/// A policy may write `true` where the cluster has `"true"`.
pub fn as_text(value: &Json) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

fn number(text: &str) -> Option<f64> {
    let number = text.trim().parse::<f64>().ok();
    number.filter(|number| number.is_finite())
}

fn is_same(value: &Json, text: &str) -> bool {
    let value = as_text(value);
    let exact = |text: &str| number(text).filter(|_| text.len() <= EXACT_DIGITS);
    value == text || exact(&value).is_some_and(|number| Some(number) == exact(text))
}

fn whole(pattern: &str) -> Option<Regex> {
    let is_portable = !NOT_PORTABLE.iter().any(|part| pattern.contains(part));
    // Alone first, since the group around it could balance its brackets.
    Regex::new(pattern).ok().filter(|_| is_portable)?;
    Regex::new(&format!("^(?:{pattern})$")).ok()
}
