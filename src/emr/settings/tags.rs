//! Tags that the provider gives to every cluster, and those that it leaves alone.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::engine::environment::{non_blank, variable};
use crate::model::rule;

const DEFAULT_TAG_PREFIX: &str = "TF_AWS_DEFAULT_TAGS_";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct DefaultTags {
    /// A cluster's own `tags` win over these. Each variable `TF_AWS_DEFAULT_TAGS_KEY` adds the tag
    /// `KEY`, unless it is written here.
    pub tags: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct IgnoreTags {
    /// Whole keys. `TF_AWS_IGNORE_TAGS_KEYS` adds more, separated by commas.
    #[schemars(transform = rule().set())]
    pub keys: Option<Vec<String>>,

    /// Starts of keys. `TF_AWS_IGNORE_TAGS_KEY_PREFIXES` adds more, separated by commas.
    #[schemars(transform = rule().set())]
    pub key_prefixes: Option<Vec<String>>,
}

impl Settings {
    pub fn default_tags(&self) -> Option<&BTreeMap<String, String>> {
        let tags = self.default_tags.as_ref()?.tags.as_ref();
        tags.filter(|tags| !tags.is_empty())
    }

    pub fn ignores_tag(&self, key: &str) -> bool {
        self.ignore_tags.as_ref().is_some_and(|ignored| {
            let mut prefixes = ignored.key_prefixes.iter().flatten();
            ignored.keys.iter().flatten().any(|whole| whole == key)
                || prefixes.any(|prefix| key.starts_with(prefix))
        })
    }

    /// These variables add to their blocks, where any other stands in for an unset setting.
    pub(super) fn add_tags_of_environment(&mut self) {
        let defaults = self.default_tags.get_or_insert_default();
        let tags = defaults.tags.get_or_insert_default();
        for (name, value) in std::env::vars_os() {
            let key = name
                .to_str()
                .and_then(|it| it.strip_prefix(DEFAULT_TAG_PREFIX));
            if let Some((key, value)) = key.zip(value.to_str()) {
                tags.entry(key.into()).or_insert_with(|| value.into());
            }
        }

        let ignored = self.ignore_tags.get_or_insert_default();
        for (list, name) in [
            (&mut ignored.keys, "TF_AWS_IGNORE_TAGS_KEYS"),
            (&mut ignored.key_prefixes, "TF_AWS_IGNORE_TAGS_KEY_PREFIXES"),
        ] {
            let more = variable(name).unwrap_or_default();
            let list = list.get_or_insert_default();
            list.extend(more.split(',').filter_map(non_blank));
        }
    }
}
