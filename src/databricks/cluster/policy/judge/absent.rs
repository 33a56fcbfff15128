//! The verdict on a setting that the cluster leaves out. The policy, we or the service may supply it.

use super::{Finding, Judge, RUNTIME_ALIAS, Verdict, is_never_supplied, paths};
use crate::databricks::cluster::spec::DEFAULT_AUTOTERMINATION;
use crate::databricks::policy::{Limit, Rule, as_text};
use crate::model::{Field, Value};

const SINGLE_NODE_KEYS: [&str; 3] = [
    "custom_tags.ResourceClass",
    "spark_conf.spark.databricks.cluster.profile",
    "spark_conf.spark.master",
];

const NO_VALUE: &str = "The cluster has no value there, and needs one.";
const FROM_POOL: &str = "The cluster's pool decides it.";

impl Judge<'_> {
    /// `field` is `None` for a path that is no setting of its own.
    pub(super) fn absent(&self, path: &str, rule: &Rule, field: Option<&Field>) -> Verdict {
        let is_write_only = path == "docker_image.basic_auth.password"
            && !self.cluster.at("docker_image.basic_auth").is_unset();
        let is_undecided = path == "num_workers" && self.cluster.at("autoscale").is_unknown();
        if is_write_only || is_undecided || self.carried.iter().any(|other| other == path) {
            return Verdict::Kept;
        }
        if let Some(value) = rule.fill(self.takes_defaults()).filter(|_| !self.is_saved) {
            return self.filled(path, rule, field, &value.into());
        }
        if let Some(verdict) = self.our_default(path, rule) {
            return verdict;
        }
        match rule.limit {
            _ if SINGLE_NODE_KEYS.contains(&path) && self.may_be_on("is_single_node") => {
                Verdict::Doubt("is_single_node adds a value there.")
            }
            Limit::Forbidden => Verdict::Kept,
            _ if self.is_pools(path) => Verdict::Doubt(FROM_POOL),
            _ if rule.admits_absence() => Verdict::Kept,
            _ if path.starts_with("custom_tags.") && self.may_be_pooled() => {
                Verdict::Doubt("The cluster lacks that tag, which its pool may supply.")
            }
            // A list may not show a cluster's variables.
            _ if self.is_saved && path.starts_with("spark_env_vars.") => Verdict::Doubt(NO_VALUE),
            _ if is_never_supplied(path) => Verdict::Broken(NO_VALUE),
            _ => Verdict::Doubt("The cluster has no value there, and Databricks may ask for one."),
        }
    }

    /// The policy supplies `value`, which may not go with the rest of the cluster.
    fn filled(&self, path: &str, rule: &Rule, field: Option<&Field>, value: &Value) -> Verdict {
        let text = as_text(&value.into());
        let is_sure_to_fit = match (rule.limit, field) {
            (Limit::Fixed(_) | Limit::Unlimited, _) | (_, None) => true,
            (Limit::Allowed(_), _) => rule.admits(&text) == Some(true),
            _ if text.starts_with(RUNTIME_ALIAS) => false,
            (_, Some(field)) => matches!(self.written(path, rule, field, value), Verdict::Kept),
        };
        if self.is_pools(path) {
            Verdict::Doubt(FROM_POOL)
        } else if self.excludes(path, rule) {
            Verdict::Doubt(
                "The policy supplies it, but the cluster has a setting that excludes it.",
            )
        } else if is_sure_to_fit {
            Verdict::Kept
        } else {
            Verdict::Doubt("The rule's own default may not fit. Write a value.")
        }
    }

    fn excludes(&self, path: &str, rule: &Rule) -> bool {
        let is_set = |field| self.cluster.at(field).is_set();
        match path.split('.').collect::<Vec<_>>()[..] {
            _ if paths::has_wildcard(path) => true,
            ["autoscale", _] => is_set("num_workers"),
            ["num_workers"] => is_set("autoscale") && matches!(rule.limit, Limit::Fixed(_)),
            ["instance_pool_id"] => is_set("node_type_id"),
            ["init_scripts", index, kind, ..] => {
                let scripts = self.cluster.at("init_scripts").value.items();
                let script = index.parse().ok().and_then(|at: usize| scripts.get(at));
                script.is_some_and(|script| script.get(kind).is_null())
            }
            _ => false,
        }
    }

    /// For a value that we send where neither the config nor the policy has one. If the service
    /// refuses it, the request is sent again without it.
    fn our_default(&self, path: &str, rule: &Rule) -> Option<Verdict> {
        let has_no_range = self.cluster.at("autoscale").is_unset()
            && !self.policy.gives_range(self.takes_defaults());
        let is_optional = rule.admits_absence();
        let (default, if_unfit) = match path {
            _ if self.is_saved => return None,
            "autotermination_minutes" if is_optional => (
                DEFAULT_AUTOTERMINATION,
                Verdict::Doubt(
                    "Our default of 60 does not fit, so the cluster never stops by itself.",
                ),
            ),
            "autotermination_minutes" => (
                DEFAULT_AUTOTERMINATION,
                Verdict::Broken("Unset, it is 60, which does not fit. Write a value."),
            ),
            "num_workers" if has_no_range => {
                let why = "Unset, it is 0, which does not fit. Write a size.";
                match is_optional || self.may_be_on("is_single_node") {
                    true => (0, Verdict::Doubt(why)),
                    false => (0, Verdict::Broken(why)),
                }
            }
            _ => return None,
        };
        Some(match Verdict::of(rule.admits(&default.to_string())) {
            Verdict::Broken(_) => if_unfit,
            other => other,
        })
    }

    /// What every cluster needs, and a config may leave to its policy.
    pub(super) fn lacking(&self) -> Vec<Finding> {
        let needs = [
            &["spark_version"][..],
            &["node_type_id", "instance_pool_id"],
        ];
        let is_missing = |path: &&str| self.cluster.at(path).is_unset() && !self.is_given(path);
        let missing = needs
            .into_iter()
            .filter(|paths| paths.iter().all(is_missing));
        let finding = |paths: &[&str]| Finding {
            rule: paths[0].to_owned(),
            attribute: paths[0].into(),
            is_sure: true,
            detail: format!(
                "The cluster has no {}, and the policy fixes none. Write one. A policy's default \
                 counts only with apply_policy_default_values.",
                paths.join(" or ")
            ),
        };
        missing.map(finding).collect()
    }
}
