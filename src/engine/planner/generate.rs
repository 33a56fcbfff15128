use super::meaning::same;
use crate::model::{Block, Field, Unset, Value};

/// The shortest config that describes `state`.
pub fn generated_config(block: &Block, state: &Value) -> Value {
    block.without(state, is_needless)
}

fn is_needless(field: &Field, value: &Value) -> bool {
    let is_required = field.required || field.rule.limits.min_items > 0;
    match field.nested() {
        _ if field.is_computed() => true,
        _ if is_required || field.rule.keep_in_generated_config => false,
        _ if field.rule.unset == Unset::ServerChooses => true,
        Some(nested) => !nested.repeats() && value.first().is_empty(),
        None => same(field, field.implied(), field.unless_blank(value)),
    }
}
