use super::spec::Cluster;
use super::{adoption, checks, deletion, takeover};
use crate::engine::Spec;
use crate::model::{Diagnostic, Node, Problems, Value};

impl Spec for Cluster {
    const TAKEOVER_PICKS_BLOCKS: bool = true;

    fn validate(config: &Node, problems: &mut Problems) {
        checks::cluster(config, problems);
    }

    fn validate_destroy(state: &Node, problems: &mut Problems) {
        if state.at("deletion_policy").as_str() == Some("PREVENT") {
            let summary = format!("Cluster {} cannot be destroyed", state.at("name").value);
            problems.push(Diagnostic::error(summary, deletion::PROTECTED));
        }
    }

    fn take_over(state: &mut Value) {
        takeover::take_over(state);
    }

    fn shorten_config(config: &mut Value) {
        adoption::trim(config);
    }
}
