//! Names that stand for whichever image is newest. Dataproc returns the image that such a name
//! led to, and cannot say which name that was.

use super::spelling::{same_image_version, same_resource};
use super::takeover::trust;
use crate::engine::Review;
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
    let images = IMAGES.into_iter();
    images.filter(|image| prior.at(image).as_str().is_some_and(is_family))
}

pub fn review(plan: &mut Review) {
    for image in IMAGES {
        review_family(plan, image);
    }
    review_version(plan);
}

fn review_family(plan: &mut Review, image: &str) {
    let written = plan.config.at(image);
    let Some(family) = written
        .as_str()
        .filter(|uri| is_family(uri) && plan.changes.touch(image))
    else {
        return;
    };
    let prior = plan.prior.at(image).as_str().unwrap_or_default();
    if same_resource(family, prior) {
        plan.changes.reprice(image, Cost::StateOnly);
    } else if !is_family(prior) {
        trust(plan, image, OF_THE_FAMILY);
    }
}

fn review_version(plan: &mut Review) {
    let Some(written) = plan.config.at(VERSION).as_str() else {
        return;
    };
    let prior = plan.prior.at(VERSION).as_str().unwrap_or_default();
    if written.starts_with("preview") && !prior.starts_with("preview") {
        // It matches any live version, so a move to it shows only against state.
        plan.changes.add(VERSION, Cost::Replace);
        trust(plan, VERSION, THE_PREVIEW);
    } else if !plan.changes.touch(VERSION) && same_image_version(written, prior) {
        plan.keep_spelling(VERSION);
    }
}
