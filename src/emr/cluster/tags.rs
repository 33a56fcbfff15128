//! Tags: the cluster's own, the provider's defaults, and those that others set.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::api::{Api, Description};
use super::checks::tag_fault;
use super::spec::Cluster;
use crate::emr::Settings;
use crate::engine::default_labels::{self, Defaults, LabelFields, Labels};
use crate::engine::{Note, PlanDraft, Result, Setup, Update, WriteOp};
use crate::model::Diagnostic;

const FIELDS: LabelFields = LabelFields {
    written: "tags",
    managed: "tags_all",
    live: "effective_tags",
};

/// Proves which launch made a cluster. It is in no attribute.
const LAUNCH_TOKEN: &str = "sparkfleet:launch";

/// The keys in state that the planned update must not remove.
#[derive(Default, Serialize, Deserialize)]
struct Kept(Vec<String>);

impl Note for Kept {
    const KEY: &'static str = "kept_tags";
}

/// The tags that a cluster with this config manages.
pub fn managed(settings: &Settings, cluster: &Cluster) -> Labels {
    default_labels::managed(settings.default_tags(), cluster.tags.as_ref())
}

pub fn to_api(tags: &Labels) -> Json {
    let pair = |(key, value): (&String, &String)| json!({"Key": key, "Value": value});
    tags.iter().map(pair).collect()
}

/// A `RunJobFlow` request with one more tag.
pub fn with_launch_token(request: &Json, token: &str) -> Json {
    let mut tags = request["Tags"].as_array().cloned().unwrap_or_default();
    tags.push(json!({"Key": LAUNCH_TOKEN, "Value": token}));
    let mut request = request.clone();
    request["Tags"] = tags.into();
    request
}

pub fn launch_token(described: &Description) -> Option<String> {
    listed(described).remove(LAUNCH_TOKEN)
}

/// Whether the cluster has just the tags that a launch of `spec` gives it.
pub fn are_as_written(settings: &Settings, described: &Description, spec: &Cluster) -> bool {
    let [live, written] = [of(described), managed(settings, spec)].map(|mut tags| {
        tags.retain(|key, _| !key.starts_with("aws:") && !settings.ignores_tag(key));
        tags
    });
    live == written
}

fn of(described: &Description) -> Labels {
    let mut tags = listed(described);
    tags.remove(LAUNCH_TOKEN);
    tags
}

fn listed(described: &Description) -> Labels {
    let tags = described.0["Tags"].as_array().into_iter().flatten();
    let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
    tags.map(|tag| (text(&tag["Key"]), text(&tag["Value"])))
        .collect()
}

/// Gives `live` the tags that someone set, and returns those that no config needs to write.
pub fn read(
    settings: &Settings,
    described: &Description,
    prior: &Cluster,
    live: &mut Cluster,
) -> Option<Labels> {
    let (mut tags, written) = (of(described), prior.tags.as_ref());
    live.effective_tags = Some(tags.clone());
    let mut added = default_labels::take_defaults(&mut tags, settings.default_tags(), written);
    added.extend(tags.extract_if(.., |key, _| {
        let is_written = written.is_some_and(|tags| tags.contains_key(key));
        !is_written && (key.starts_with("aws:") || settings.ignores_tag(key))
    }));
    live.tags = Some(tags).filter(|tags| !tags.is_empty());
    Some(added).filter(|tags| !tags.is_empty())
}

pub fn modify_plan(plan: &mut PlanDraft, setup: &Setup<Settings>) {
    let (labels, tags_all) = (setup.settings.default_tags(), plan.prior.at(FIELDS.managed));
    let (own, written_all) = (
        plan.prior.at(FIELDS.written),
        plan.config.at(FIELDS.managed),
    );
    // What the aws provider's defaults set, or a config wrote in `tags_all`, was never ours.
    let is_kept = |key: &&str| {
        let is_foreign = plan.follows_takeover() || written_all.entry(key).is_set();
        (is_foreign && own.entry(key).is_unset()) || setup.settings.ignores_tag(key)
    };
    let keys = tags_all.entries().chain(own.entries()).map(|(key, _)| key);
    let mut kept: Vec<_> = keys.filter(is_kept).map(str::to_owned).collect();
    let defaults = Defaults {
        labels,
        are_unknown: setup.is_unknown("default_tags"),
        inherited: &kept,
    };
    let wanted = FIELDS.modify_plan(plan, defaults);
    if plan.is_create() || FIELDS.are_changed(&plan.changes) {
        for (key, value) in labels.into_iter().flatten() {
            if let Some(fault) = tag_fault(key, value) {
                let summary = format!("Invalid {key:?} in the provider's default_tags");
                plan.diagnostics.push(Diagnostic::error(summary, fault));
            }
        }
    }
    kept.retain(|key| wanted.get(key).is_null());
    if !kept.is_empty() && plan.follows_takeover() {
        plan.diagnostics.push(Diagnostic::warning(
            format!("Tags of cluster {} are no longer managed", plan.prior.at("name").value),
            format!(
                "The aws provider's default_tags set these: {}. They stay on this cluster, and a \
                 replacement would lack them. Copy default_tags into the aws block of this provider.",
                kept.join(", ")
            ),
        ));
    }
    match kept.is_empty() {
        true => plan.notes.remove::<Kept>(),
        false => plan.notes.set(&Kept(kept)),
    }
}

pub async fn update(
    api: &Api<'_>,
    op: &WriteOp,
    described: &Description,
    update: &Update<Cluster>,
) -> Result<()> {
    if !FIELDS.are_changed(&update.changes) {
        return Ok(());
    }
    let (live, prior) = (of(described), &update.prior);
    let mut wanted = managed(&api.client.setup().settings, &update.desired);
    let kept = op.recall::<Kept>()?.unwrap_or_default().0;
    let had = default_labels::managed(prior.tags_all.as_ref(), prior.tags.as_ref());
    let is_dropped = |key: &&String| {
        live.contains_key(*key) && !wanted.contains_key(*key) && !kept.contains(key)
    };
    let dropped: Vec<_> = had.keys().filter(is_dropped).collect();
    if !dropped.is_empty() {
        api.send(op, "RemoveTags", json!({"TagKeys": dropped}))
            .await?;
    }
    wanted.retain(|key, value| live.get(key) != Some(&*value));
    if !wanted.is_empty() {
        api.send(op, "AddTags", json!({"Tags": to_api(&wanted)}))
            .await?;
    }
    Ok(())
}
