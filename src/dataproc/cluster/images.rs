//! What it costs to write an image by another name than the one that Dataproc shows.

use super::image_names::{IMAGES, VERSION, is_family, texts};
use super::spelling::{same_image_version, same_resource};
use super::takeover::trust;
use crate::engine::PlanDraft;
use crate::model::Cost;

const OF_THE_FAMILY: &str =
    "The cluster's image is taken to be of this family. If it is not, apply with -replace.";
const THE_PREVIEW: &str =
    "The cluster's version is taken to be the preview. If it is not, apply with -replace.";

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
