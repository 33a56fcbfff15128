//! What a member of a reply holds, going by its name.

use std::collections::BTreeSet;

use crate::model::json::{Case, api_name};
use crate::model::{Block, Shape, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// It is kept, but for the parts that look private.
    Plain,
    /// Every text in it is the user's own, or may quote one.
    Private,
    Secret,
    Host,
    Project,
    /// A map whose keys are private too.
    Users,
    /// The rules of a cluster policy, as JSON in a string.
    Rules,
}

const SECRET_WORDS: [&str; 7] = [
    "password",
    "secret",
    "token",
    "credential",
    "privatekey",
    "accesskey",
    "apikey",
];
const PRIVATE_ENDINGS: [&str; 25] = [
    "url",
    "endpoint",
    "tags",
    "labels",
    "vars",
    "variables",
    "env",
    "sparkconf",
    "properties",
    "metadata",
    "args",
    "parameters",
    "additionalinfo",
    "publickey",
    "publickeys",
    "publicecieskey",
    "username",
    "user",
    "principal",
    "bucket",
    "message",
    "messages",
    "detail",
    "description",
    "exception",
];
const HOST_ENDINGS: [&str; 9] = [
    "instancename",
    "instancenames",
    "host",
    "hostname",
    "dns",
    "dnsname",
    "kdc",
    "adminserver",
    "realm",
];

/// The members that are private in one object's replies, beside those that are so in any.
pub struct Members {
    private: BTreeSet<String>,
    secret: BTreeSet<String>,
}

impl Members {
    /// `unknown` are paths of members that the schema lacks. Nothing says that they are harmless.
    pub fn of(schema: &Block, unknown: &[String]) -> Self {
        let (mut private, mut secret) = (BTreeSet::new(), BTreeSet::new());
        let mut known = BTreeSet::new();
        for field in schema.all_fields() {
            let names = [Some(field.name.as_str()), api_name(field, Case::Snake)];
            let names = names.into_iter().flatten().map(folded);
            match field.shape {
                _ if field.is_secret() => secret.extend(names),
                Shape::Attribute(Type::Map(_)) => private.extend(names),
                _ => known.extend(names),
            }
        }
        let last_names = unknown.iter().filter_map(|path| path.rsplit('.').next());
        private.extend(last_names.map(folded).filter(|it| !known.contains(it)));
        Self { private, secret }
    }

    pub fn content(&self, member: &str) -> Content {
        let name = folded(member);
        let ends_with = |endings: &[&str]| endings.iter().any(|it| name.ends_with(it));
        // Such a member says where a secret is kept.
        let is_secret = SECRET_WORDS.iter().any(|it| name.contains(it)) && !name.ends_with("uri");
        match name.as_str() {
            "definition" | "policyfamilydefinitionoverrides" => Content::Rules,
            "userserviceaccountmapping" => Content::Users,
            "projectid" => Content::Project,
            _ if ends_with(&PRIVATE_ENDINGS) => Content::Private,
            _ if is_secret || self.secret.contains(&name) => Content::Secret,
            _ if self.private.contains(&name) => Content::Private,
            _ if ends_with(&HOST_ENDINGS) => Content::Host,
            _ => Content::Plain,
        }
    }
}

/// The same in each API's letter case.
fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}
