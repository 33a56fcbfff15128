use super::spec::Cluster;
use super::{adoption, checks, deletion, takeover};
use crate::engine::Spec;
use crate::model::{Diagnostic, Diagnostics, Node, Value};

impl Spec for Cluster {
    const TAKEOVER_PICKS_BLOCKS: bool = true;

    fn validate(config: &Node, diagnostics: &mut Diagnostics) {
        checks::cluster(config, diagnostics);
    }

    fn validate_destroy(state: &Node, diagnostics: &mut Diagnostics) {
        if state.at("deletion_policy").as_str() == Some("PREVENT") {
            let summary = format!("Cluster {} cannot be destroyed", state.at("name").value);
            diagnostics.push(Diagnostic::error(summary, deletion::PROTECTED));
        }
    }

    fn from_official_state(state: &mut Value) {
        takeover::from_official_state(state);
    }

    fn shorten_config(config: &mut Value) {
        adoption::shorten_config(config);
    }
}
