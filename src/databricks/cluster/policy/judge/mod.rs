//! Holds a cluster against the rules of its policy.
//!
//! A wrong refusal blocks work, and a missed one only fails at apply. So a rule counts as broken
//! only where every reading of the service's behaviour says so.

mod absent;

use super::paths::{self, CLUSTER_TYPE, COST, LOG_KIND};
use super::spellings::{self, RUNTIME_ALIAS};
use crate::databricks::CLOUD_BLOCKS;
use crate::databricks::cluster::kept::DELTA_PREVIEW;
use crate::databricks::cluster::pooled;
use crate::databricks::policy::{Flaw, Limit, Policy, Rule, as_text};
use crate::model::{Field, Node, Path, Value};

const MAPS: [&str; 3] = ["custom_tags", "spark_conf", "spark_env_vars"];
/// The service is known not to supply these, nor the entries of a map.
const NEVER_SUPPLIED: [&str; 6] = [
    "autoscale.max_workers",
    "autoscale.min_workers",
    "data_security_mode",
    "instance_pool_id",
    "node_type_id",
    "spark_version",
];

pub struct Judge<'a> {
    pub policy: &'a Policy,
    pub cluster: Node<'a>,
    /// Whether it is a cluster as the service shows it, which nothing more is filled into.
    pub is_saved: bool,
    /// The block of the workspace's cloud, if its host tells.
    pub cloud: Option<&'static str>,
    /// The paths at which an edit repeats the cluster's value, unless the config has one.
    pub carried: Vec<String>,
}

pub struct Finding {
    /// The rule's path.
    pub rule: String,
    pub attribute: Path,
    /// False if the service may accept the cluster all the same.
    pub is_sure: bool,
    pub detail: String,
}

enum Verdict {
    Kept,
    Doubt(&'static str),
    Broken(&'static str),
}

impl Verdict {
    fn of(is_kept: Option<bool>) -> Self {
        match is_kept {
            Some(true) => Self::Kept,
            Some(false) => Self::Broken("The cluster's value does not fit."),
            None => Self::Doubt("Only Databricks can match this pattern."),
        }
    }
}

impl Judge<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let mut found = Vec::new();
        for (path, rule) in &self.policy.rules {
            match Rule::parse(rule) {
                Ok(rule) => found.extend(self.by_rule(path, &rule)),
                Err(Flaw::Malformed(flaw) | Flaw::Unfamiliar(flaw)) => {
                    let detail = format!(
                        "The rule for {path} {flaw}. Databricks may refuse every cluster under it."
                    );
                    found.push(doubt(path, "policy_id", detail));
                }
            }
        }
        if !self.is_saved {
            let mut lacking = self.lacking();
            lacking.retain(|new| !found.iter().any(|it| it.is_sure && it.rule == new.rule));
            found.extend(lacking);
            if self.policy.has_libraries && self.cluster.at("library").is_set() {
                let detail = "The policy has libraries of its own, so Databricks may refuse or drop \
                              the cluster's. Move each library block to the policy.";
                found.push(doubt("library", "library", detail.into()));
            }
        }
        found
    }

    fn by_rule(&self, path: &str, rule: &Rule) -> Vec<Finding> {
        let finding = |attribute: Path, verdict, demand: &str| {
            let (is_sure, why) = match verdict {
                Verdict::Kept => return None,
                Verdict::Doubt(why) => (false, why),
                Verdict::Broken(why) => (true, why),
            };
            Some(Finding {
                rule: path.to_owned(),
                attribute,
                is_sure,
                detail: format!("The rule for {path} {demand}. {why}"),
            })
        };
        let whole = |attribute: &str, verdict| {
            Vec::from_iter(finding(attribute.into(), verdict, &rule.demand()))
        };
        let settings = match (path, rule.limit) {
            (CLUSTER_TYPE, _) => {
                let verdict = match Verdict::of(rule.admits("all-purpose")) {
                    Verdict::Broken(_) => {
                        Verdict::Broken("This resource makes all-purpose clusters.")
                    }
                    other => other,
                };
                return whole("policy_id", verdict);
            }
            (COST, Limit::Unlimited) => return Vec::new(),
            (COST, _) => {
                let why = "No API gives the rates, so only Databricks can check it.";
                return whole("policy_id", Verdict::Doubt(why));
            }
            (LOG_KIND, _) => return whole("cluster_log_conf", self.log_kind(rule)),
            _ => paths::settings(&self.cluster, path, &self.policy.rules),
        };
        let Some(paths::Settings { field, nodes }) = settings else {
            let why = "That path is not known, and Databricks may refuse every cluster for it.";
            return Vec::from_iter(finding(
                "policy_id".into(),
                Verdict::Doubt(why),
                "cannot be checked",
            ));
        };
        if self.is_for_another_cloud(path) {
            let why = "It may be for another cloud, and Databricks may then refuse every cluster.";
            return whole("policy_id", Verdict::Doubt(why));
        }
        let demand = match field.is_secret() {
            true => "limits this secret".to_owned(),
            false => rule.demand(),
        };
        let judged = nodes.into_iter().filter_map(|node| {
            let verdict = match node.value {
                value if value.has_unknown() => Verdict::Kept,
                value if value.is_empty() => self.absent(path, rule, Some(field)),
                value => self.written(path, rule, field, value),
            };
            finding(node.path, verdict, &demand)
        });
        judged.collect()
    }

    fn written(&self, path: &str, rule: &Rule, field: &Field, value: &Value) -> Verdict {
        let text = as_text(&value.into());
        let is_kept = rule.admits(&text);
        let mut others = spellings::others(field, rule, &text).into_iter();
        let is_runtime = path == "spark_version";
        let is_ambiguous = others.any(|other| rule.admits(&other) != is_kept)
            || (is_runtime && rule.named().any(|it| it.starts_with(RUNTIME_ALIAS)));
        let spelling = "Databricks may take the cluster's value for one of those.";
        let verdict = Verdict::of(is_kept);
        match (rule.limit, &verdict) {
            _ if is_runtime && text.starts_with(RUNTIME_ALIAS) => Verdict::Doubt(
                "Only a policy can name a runtime by an alias. Leave it out, or write a key.",
            ),
            (Limit::Blocked(_), Verdict::Kept) if is_ambiguous => Verdict::Doubt(spelling),
            (_, Verdict::Kept | Verdict::Doubt(_)) => verdict,
            (Limit::Forbidden, _) if field.is_zero(value) || text.is_empty() => {
                Verdict::Doubt("The cluster's value may count as none. Leave it out.")
            }
            _ if self.may_not_count(path, rule, value) => Verdict::Doubt(
                "The cluster's value does not fit, but Databricks may not hold it to this rule.",
            ),
            (Limit::Forbidden, _) => Verdict::Broken("Leave it out."),
            (Limit::Blocked(_), _) => verdict,
            _ if is_ambiguous => Verdict::Doubt(spelling),
            _ => verdict,
        }
    }

    /// Whether the service may judge something other than the value that the cluster has.
    fn may_not_count(&self, path: &str, rule: &Rule, value: &Value) -> bool {
        let is_forbidden = matches!(rule.limit, Limit::Forbidden);
        let is_filled_in =
            self.is_saved && (self.is_pools(path) || (is_forbidden && !is_never_supplied(path)));
        // Without a kind, these flags are not sent.
        let is_unsent = ["is_single_node", "use_ml_runtime"].contains(&path)
            && !self.cluster.at("kind").is_set();
        is_filled_in
            || is_unsent
            || (is_entry(path) && paths::has_wildcard(path))
            || (path == "spark_version" && self.may_be_on("use_ml_runtime"))
            || (!is_forbidden && matches!(value, Value::List(_)))
    }

    fn log_kind(&self, rule: &Rule) -> Verdict {
        if self.cluster.at("cluster_log_conf").value.has_unknown() {
            return Verdict::Kept;
        }
        match paths::log_kind(&self.cluster) {
            Some(kind) if rule.named().any(|named| named == kind) => {
                Verdict::Doubt("Databricks may want the kind in capitals.")
            }
            Some(kind) => Verdict::of(rule.admits(&kind.to_uppercase())),
            None if rule.named().any(|it| it == "NONE") && rule.admits("NONE") == Some(true) => {
                Verdict::Kept
            }
            None => self.absent(LOG_KIND, rule, None),
        }
    }

    fn is_for_another_cloud(&self, path: &str) -> bool {
        let cloud_of = |path: &str| CLOUD_BLOCKS.into_iter().find(|it| path.starts_with(it));
        let written = CLOUD_BLOCKS
            .into_iter()
            .find(|it| self.cluster.at(it).is_set());
        let mut ruled = self.policy.rules.keys().filter_map(|path| cloud_of(path));
        cloud_of(path).is_some_and(|own| match written.or(self.cloud) {
            Some(cloud) => cloud != own,
            None => ruled.any(|other| other != own),
        })
    }

    fn is_pools(&self, path: &str) -> bool {
        (pooled::NODE_TYPES.contains(&path) || pooled::is_placement(path)) && self.may_be_pooled()
    }

    fn may_be_pooled(&self) -> bool {
        !self.cluster.at("instance_pool_id").is_unset() || self.is_given("instance_pool_id")
    }

    fn is_given(&self, path: &str) -> bool {
        !self.is_saved && self.policy.value(path, self.takes_defaults()).is_some()
    }

    fn takes_defaults(&self) -> bool {
        let flag = self.cluster.at("apply_policy_default_values");
        flag.is_unknown() || flag.as_bool() == Some(true)
    }

    fn may_be_on(&self, flag: &str) -> bool {
        let given = self.policy.value(flag, self.takes_defaults());
        match self.cluster.at(flag).value {
            Value::Null => given.is_some_and(|given| as_text(given) == "true"),
            written => written.as_bool() != Some(false),
        }
    }
}

fn doubt(rule: &str, attribute: &str, detail: String) -> Finding {
    Finding {
        rule: rule.to_owned(),
        attribute: attribute.into(),
        is_sure: false,
        detail,
    }
}

fn is_entry(path: &str) -> bool {
    path.split_once('.')
        .is_some_and(|(name, _)| MAPS.contains(&name))
}

fn is_never_supplied(path: &str) -> bool {
    NEVER_SUPPLIED.contains(&path) || (is_entry(path) && !path.ends_with(DELTA_PREVIEW))
}
