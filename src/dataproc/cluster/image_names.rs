//! Names that stand for whichever image is newest. Dataproc returns the image that such a name
//! led to, and cannot say which name that was.

use super::spelling::is_stock_image;
use crate::model::Node;

pub const IMAGES: [&str; 4] = [
    "cluster_config.master_config.image_uri",
    "cluster_config.worker_config.image_uri",
    "cluster_config.preemptible_worker_config.image_uri",
    "cluster_config.auxiliary_node_groups.node_group.node_group_config.image_uri",
];
pub const VERSION: &str = "cluster_config.software_config.image_version";

pub fn is_family(uri: &str) -> bool {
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
pub fn texts<'a>(cluster: &Node<'a>, image: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let images = cluster.values_at(image).into_iter();
    images.map(|image| image.as_str().unwrap_or_default())
}
