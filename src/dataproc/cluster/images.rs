//! Names that stand for whichever image is newest. Dataproc returns the image that such a name
//! led to, and cannot say which name that was.

use super::spelling::{is_stock_image, same_image_version, same_resource};
use super::takeover::trust;
use crate::engine::PlanDraft;
use crate::model::{Cost, Node};

const IMAGES: [&str; 4] = [
    "cluster_config.master_config.image_uri",
    "cluster_config.worker_config.image_uri",
    "cluster_config.preemptible_worker_config.image_uri",
    "cluster_config.auxiliary_node_groups.node_group.node_group_config.image_uri",
];
const VERSION: &str = "cluster_config.software_config.image_version";

const OF_THE_FAMILY: &str =
    "The cluster's image is taken to be of this family. If it is not, apply with -replace.";
const THE_PREVIEW: &str =
    "The cluster's version is taken to be the preview. If it is not, apply with -replace.";

fn is_family(uri: &str) -> bool {
    uri.contains("/family/")
}

/// The fields in which state names a family. A cluster's image never changes, so they stand.
pub fn written_as_family(prior: &Node) -> impl Iterator<Item = &'static str> {
    IMAGES
        .into_iter()
        .filter(|image| texts(prior, image).any(is_family))
}

/// Whether the cluster has a custom image or a release candidate, which such names lead to.
pub fn may_have_other_names(cluster: &Node) -> bool {
    let mut images = IMAGES.iter().flat_map(|image| texts(cluster, image));
    let version = cluster.at(VERSION).as_str().unwrap_or_default();
    version.contains("-RC") || images.any(|uri| !uri.is_empty() && !is_stock_image(uri))
}

/// One for each group at the path. It is empty where the group has no known image.
fn texts<'a>(cluster: &Node<'a>, image: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let images = cluster.values_at(image).into_iter();
    images.map(|image| image.as_str().unwrap_or_default())
}

pub fn modify_plan(plan: &mut PlanDraft) {
    for image in IMAGES {
        review_family(plan, image);
    }
    review_version(plan);
}

fn review_family(plan: &mut PlanDraft, image: &str) {
    let written: Vec<_> = texts(&plan.config, image).collect();
    let prior: Vec<_> = texts(&plan.prior, image).collect();
    let is_unknown = plan
        .config
        .values_at(image)
        .iter()
        .any(|image| image.is_unknown());
    if is_unknown || written.len() != prior.len() || !written.iter().any(|uri| is_family(uri)) {
        return;
    }
    let differing: Vec<_> = written
        .into_iter()
        .zip(prior)
        .filter(|(written, prior)| !written.is_empty() && !same_resource(written, prior))
        .collect();
    if differing.is_empty() {
        plan.changes.set_cost(image, Cost::StateOnly);
    } else if differing
        .iter()
        .all(|(written, prior)| is_family(written) && !is_family(prior))
    {
        trust(plan, image, OF_THE_FAMILY);
    }
}

fn review_version(plan: &mut PlanDraft) {
    let Some(written) = plan.config.at(VERSION).as_str() else {
        return;
    };
    let prior = plan.prior.at(VERSION).as_str().unwrap_or_default();
    if written.starts_with("preview") && !prior.starts_with("preview") {
        // It matches any live version, so a move to it shows only against state.
        plan.changes.add(VERSION, Cost::Replace);
        trust(plan, VERSION, THE_PREVIEW);
    } else if !plan.changes.affects(VERSION) && same_image_version(written, prior) {
        plan.keep_spelling(VERSION);
    }
}
