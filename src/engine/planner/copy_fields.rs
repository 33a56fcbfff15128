use super::diff::pair;
use crate::model::{Block, Field, Value};

/// Copies the fields that `wanted` picks from `source` to where `target` lacks them.
pub fn copy_fields(block: &Block, target: &mut Value, source: &Value, wanted: fn(&Field) -> bool) {
    for field in &block.fields {
        let from = source.get(&field.name);
        if from.is_null() {
            continue;
        }
        if wanted(field) && target.get(&field.name).is_null() {
            target.set(&field.name, from.clone());
        } else if let (Some(nested), Some(into)) = (field.nested(), target.get_mut(&field.name)) {
            let indexes = pair(field, &nested.block, from.items(), into.items());
            for (element, index) in from.items().iter().zip(indexes) {
                if let Some(index) = index {
                    copy_fields(&nested.block, &mut into.items_mut()[index], element, wanted);
                }
            }
        }
    }
}
