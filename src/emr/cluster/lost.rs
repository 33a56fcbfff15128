//! Tells the cluster that a lost launch made from its namesakes, where the planner cannot.

use serde_json::Value as Json;

use super::api::Api;
use super::key::Key;
use super::spec::Cluster;
use super::steps::{self, Likeness};
use super::tags;
use crate::emr::capacity::app_settings::{AppSettings, Property};
use crate::emr::client::{Client, ClusterRef};
use crate::engine::{Attempt, Candidate, Lost, Op, Result};

/// EMR does not document which properties it masks.
const SECRET_WORDS: [&str; 5] = ["password", "secret", "credential", "token", ".key"];

enum Verdict {
    Ours,
    /// With the reason to doubt it, if there is one.
    Possible(Option<&'static str>),
    Foreign,
}

/// Whether a launch with these settings has values that no read could compare.
pub fn needs_token(spec: &Cluster, settings: &Json) -> Result<bool> {
    let mut all = AppSettings::of(settings);
    let fleets = [&spec.master_instance_fleet, &spec.core_instance_fleet];
    for config in fleets
        .into_iter()
        .flatten()
        .flat_map(|it| &it.instance_type_configs)
    {
        all = all.under(&AppSettings::of_type(config)?);
    }
    let is_secret = |property: &Property| {
        let name = property.to_string().to_lowercase();
        SECRET_WORDS.iter().any(|word| name.contains(word))
    };
    let has_secret = all.masked().is_some() || all.properties().any(is_secret);
    Ok(has_secret || spec.kerberos_attributes.is_some() || spec.additional_info.is_some())
}

pub async fn find(
    client: &Client,
    op: &Op,
    namesakes: Vec<ClusterRef>,
    spec: &Cluster,
    attempt: &Attempt,
) -> Result<Lost<Key>> {
    let mut candidates = Vec::new();
    for cluster in namesakes {
        let api = Api::new(client, op, cluster);
        // The engine never takes an older one, and only warns of it as a twin.
        let verdict = match attempt.namesakes().any(|id| id == api.cluster.id) {
            true => Verdict::Possible(None),
            false => judge(&api, spec, attempt).await?,
        };
        match verdict {
            Verdict::Ours => return Ok(Lost::among([api.cluster.into()])),
            Verdict::Possible(doubt) => candidates.push(Candidate {
                key: api.cluster.into(),
                is_running: true,
                doubt: doubt.map(String::from),
            }),
            Verdict::Foreign => {}
        }
    }
    Ok(Lost::Among(candidates))
}

/// Others may have added tags and steps to our own cluster, so more of those are only a doubt.
async fn judge(api: &Api<'_>, spec: &Cluster, attempt: &Attempt) -> Result<Verdict> {
    let Some(described) = api.describe().await? else {
        return Ok(Verdict::Foreign);
    };
    match tags::launch_token(&described) {
        Some(token) if token == attempt.token => return Ok(Verdict::Ours),
        Some(_) => return Ok(Verdict::Foreign),
        None => {}
    }
    let doubt = match steps::likeness(api, &spec.step).await? {
        Likeness::Other => return Ok(Verdict::Foreign),
        Likeness::More => Some("It has steps that the config lacks."),
        _ if !tags::are_as_written(&api.client.setup().settings, &described, spec) => {
            Some("Its tags are not those of the config.")
        }
        _ if needs_token(spec, &described.0["Configurations"])? => Some(
            "It lacks this launch's tag, and EMR does not show whether its secrets are those of the config.",
        ),
        Likeness::Same => None,
    };
    Ok(Verdict::Possible(doubt))
}
