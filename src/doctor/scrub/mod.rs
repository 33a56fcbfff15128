//! Takes what is private out of replies, and leaves them fit to be replayed.

mod members;
mod stand_ins;
mod texts;

use serde_json::{Map, Value as Json};

use crate::model::mask_from_now_on;
use members::Content;
pub use members::Members;
use stand_ins::Kind;
use texts::{Suspicion, Texts};

/// Values that tell nothing of the user, and that the provider acts on.
const COMMON_VALUES: [&str; 6] = ["", "true", "false", "singlenode", "local[*]", "local[*, 4]"];
/// A shorter secret may be an ordinary word, so it is replaced only where it is known to be one.
const SHORTEST_SOUGHT: usize = 8;

/// The name of a bucket follows this in the key of a Hadoop setting.
const BUCKET_SETTING: &str = "fs.s3a.bucket.";

#[derive(Default)]
pub struct Scrubber(Texts);

impl Scrubber {
    /// Call after a first pass over everything, which only teaches it what each text is.
    pub fn end_rehearsal(&mut self) {
        self.0.stand_ins.start_over();
    }

    /// An id, a request's key or a key of a map.
    pub fn name(&mut self, name: &str) -> String {
        if let Some((start, rest)) = name.split_once(BUCKET_SETTING)
            && let Some((bucket, setting)) = rest.split_once('.')
        {
            let bucket = self.0.stand_ins.of(Kind::Value, bucket);
            let name = format!("{start}{BUCKET_SETTING}{bucket}.{setting}");
            return self.0.scrub(&name, Suspicion::Low);
        }
        match name.chars().all(|c| c.is_ascii_alphabetic() || c == '_') {
            true => name.into(),
            false => self.0.scrub(name, Suspicion::Low),
        }
    }

    pub fn reply(&mut self, body: &Json, members: &Members) -> Json {
        self.json(body, Content::Plain, members)
    }

    /// Its message is kept, because the provider reads it.
    pub fn refusal(&mut self, body: &Json) -> Json {
        match body {
            Json::String(text) => self.0.scrub(text, Suspicion::High).into(),
            Json::Array(items) => items.iter().map(|it| self.refusal(it)).collect(),
            Json::Object(members) => members
                .iter()
                .map(|(name, member)| (self.name(name), self.refusal(member)))
                .collect(),
            other => other.clone(),
        }
    }

    fn json(&mut self, json: &Json, content: Content, members: &Members) -> Json {
        match json {
            Json::String(text) => self.text(text, content, members).into(),
            Json::Array(items) => {
                let each = items.iter().map(|item| match item {
                    Json::Object(entry) => self.object(entry, content, true, members),
                    _ => self.json(item, content, members),
                });
                each.collect()
            }
            Json::Object(object) => self.object(object, content, false, members),
            other => other.clone(),
        }
    }

    fn object(
        &mut self,
        object: &Map<String, Json>,
        content: Content,
        is_in_list: bool,
        members: &Members,
    ) -> Json {
        let each = object.iter().map(|(name, member)| {
            if content == Content::Users {
                let user = self.0.stand_ins.of(Kind::Value, name);
                return (user, self.json(member, Content::Plain, members));
            }
            let is_id = name.to_lowercase().ends_with("id");
            let scrubbed = match (content, member) {
                // EMR's tags are a list of pairs.
                (Content::Private, Json::String(key)) if is_in_list && name == "Key" => {
                    self.name(key).into()
                }
                (_, Json::Number(id)) if is_id => {
                    let digits = self.name(&id.to_string());
                    digits.parse().unwrap_or(Json::String(digits))
                }
                (Content::Private | Content::Secret, _) => {
                    self.json(member, Content::Private, members)
                }
                _ => self.json(member, members.content(name), members),
            };
            (self.name(name), scrubbed)
        });
        each.collect()
    }

    fn text(&mut self, text: &str, content: Content, members: &Members) -> String {
        // EMR shows a secret as a row of stars.
        let is_common = COMMON_VALUES.iter().any(|it| it.eq_ignore_ascii_case(text))
            || text.bytes().all(|byte| byte == b'*');
        if is_common {
            return text.into();
        }
        if content == Content::Secret && text.len() >= SHORTEST_SOUGHT {
            mask_from_now_on(text);
        }
        match (content, serde_json::from_str::<Map<String, Json>>(text)) {
            (Content::Rules, Ok(rules)) => self.rules(&rules, members).to_string(),
            (Content::Host, _) => self.0.machine(text),
            (Content::Project, _) => self.0.project(text),
            (Content::Plain, Err(_)) => match text.split_once('?') {
                // An address without a host, such as `dbfs:/file?signature`.
                Some((path, query)) if path.contains(":/") && !path.contains("://") => {
                    let path = self.0.scrub(path, Suspicion::High);
                    format!("{path}?{}", self.0.stand_ins.of(Kind::Value, query))
                }
                _ => self.0.scrub(text, Suspicion::High),
            },
            _ => self.0.stand_ins.of(Kind::Value, text),
        }
    }

    /// A rule's values get the stand-ins that the same values get on a cluster.
    fn rules(&mut self, rules: &Map<String, Json>, members: &Members) -> Json {
        let each = rules.iter().map(|(path, rule)| {
            let mut contents = path.split('.').map(|name| members.content(name));
            let content = contents.find(|it| *it != Content::Plain);
            let path = match path.split_once('.') {
                Some((member, rest)) => format!("{}.{}", self.name(member), self.name(rest)),
                None => self.name(path),
            };
            let content = content.unwrap_or(Content::Plain);
            (path, self.rule(rule, content, members))
        });
        each.collect()
    }

    fn rule(&mut self, rule: &Json, content: Content, members: &Members) -> Json {
        let Json::Object(rule) = rule else {
            return self.json(rule, Content::Private, members);
        };
        let each = rule.iter().map(|(name, member)| {
            let scrubbed = match name.as_str() {
                "type" => self.json(member, Content::Plain, members),
                // No stand-in would match the pattern, which may spell out a host.
                "pattern" => ".*".into(),
                "value" | "values" | "defaultValue" if content != Content::Plain => {
                    self.json(&quoted(member), content, members)
                }
                _ => self.json(member, content, members),
            };
            (self.name(name), scrubbed)
        });
        each.collect()
    }
}

/// A policy may write `200` where the cluster has `"200"`.
fn quoted(json: &Json) -> Json {
    match json {
        Json::Number(number) => number.to_string().into(),
        Json::Array(items) => items.iter().map(quoted).collect(),
        other => other.clone(),
    }
}
