//! The clusters that a pool's replacement would leave without it.

use crate::databricks::client::Api;
use crate::databricks::cluster::api::{self, Details};

const ACTIVE: [&str; 4] = ["PENDING", "RUNNING", "RESIZING", "RESTARTING"];
const MOST_NAMED: usize = 10;
const ADVICE: &str = "Without it they cannot grow or start again. To have the new pool first, give it \
    a new instance_pool_name and set create_before_destroy.";

pub async fn effect(api: &Api<'_>, id: &str) -> Option<String> {
    let filters = ACTIVE.map(|state| ("filter_by.cluster_states", state));
    let uses_pool = |cluster: &Details| {
        cluster.text("instance_pool_id") == id || cluster.text("driver_instance_pool_id") == id
    };
    let found = match api::list(api, &filters, usize::MAX, &uses_pool).await {
        Ok(clusters) if clusters.is_empty() => return None,
        Ok(clusters) => format!(
            "That deletes a pool that running clusters use: {}.",
            names(&clusters)
        ),
        Err(error) => format!(
            "That deletes a pool that running clusters may use. They could not be listed. {error}."
        ),
    };
    Some(format!("{found} {ADVICE}"))
}

fn names(clusters: &[Details]) -> String {
    let name = |cluster: &Details| format!("{:?} ({})", cluster.text("cluster_name"), cluster.id());
    let mut names: Vec<_> = clusters.iter().take(MOST_NAMED).map(name).collect();
    if clusters.len() > MOST_NAMED {
        names.push(format!("and {} more", clusters.len() - MOST_NAMED));
    }
    names.join(", ")
}
