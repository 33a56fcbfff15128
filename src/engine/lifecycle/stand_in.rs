//! The id of an entry whose create only an apply can decide.

use super::Stored;
use crate::engine::Attempt;
use crate::model::Value;

const STAND_IN: &str = "unconfirmed:";

/// The delete of a tainted entry gets its state and not its private data. So an attempt that only
/// an apply can decide has its token in `id` too.
pub(super) fn with_stand_in_id(mut object: Stored) -> Stored {
    if let Some(attempt) = &object.private_data.pending {
        object
            .state
            .set("id", format!("{STAND_IN}{}", attempt.token));
    }
    object
}

pub(super) fn attempt_in(state: &Value) -> Option<Attempt> {
    let token = state.get("id").as_str()?.strip_prefix(STAND_IN)?;
    Some(Attempt::with_token(token))
}
