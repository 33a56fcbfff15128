//! Names that stand for whichever image is newest. Dataproc returns the image that such a name
//! led to, and cannot say which name that was.

use super::spelling::same_resource;
use crate::engine::Review;
use crate::model::{Cost, Node};

const MASTER_IMAGE: &str = "cluster_config.master_config.image_uri";
const WORKER_IMAGE: &str = "cluster_config.worker_config.image_uri";
const VERSION: &str = "cluster_config.software_config.image_version";

fn is_family(uri: &str) -> bool {
    uri.contains("/family/")
}

/// The fields in which state names a family. A cluster's image never changes, so they stand.
pub fn written_as_family(prior: &Node) -> impl Iterator<Item = &'static str> {
    let images = [MASTER_IMAGE, WORKER_IMAGE].into_iter();
    images.filter(|image| prior.at(image).as_str().is_some_and(is_family))
}

pub fn review(plan: &mut Review) {
    // Any image may have come from such a name.
    plan.end_adoption();
    review_family(plan, MASTER_IMAGE);
    review_family(plan, WORKER_IMAGE);
    review_preview(plan);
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
        let why = format!(
            "The cluster runs {prior}, which is taken to be of this family. If it is not, apply \
             with -replace."
        );
        plan.take_on_trust(image, &why);
    }
}

/// `preview` matches any live version, so a move to it shows only against state.
fn review_preview(plan: &mut Review) {
    let is_preview =
        |version: Option<&str>| version.is_some_and(|version| version.starts_with("preview"));
    let (written, prior) = (plan.config.at(VERSION), plan.prior.at(VERSION));
    if !is_preview(written.as_str()) || is_preview(prior.as_str()) {
        return;
    }
    let why = format!(
        "The cluster runs {}, which is taken to be the preview. If it is not, apply with -replace.",
        plan.live.at(VERSION).value
    );
    plan.changes.add(VERSION, Cost::Replace);
    plan.take_on_trust(VERSION, &why);
}
