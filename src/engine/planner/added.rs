//! Tells the entries that a service adds to a map from those that someone wrote.

use crate::model::{Block, Value};

/// Takes out of `live` the entries that their field's `service_adds` rule picks, unless `prior` has
/// them. Gives them as a tree for `Live::effective`, less those inside a repeated block.
pub fn take_added_entries(block: &Block, live: &mut Value, prior: &Value) -> Value {
    let mut added = Value::object();
    for field in &block.fields {
        let (name, before) = (&field.name, prior.get(&field.name));
        if let Some(is_added) = field.rule.service_adds {
            let map = live.take(name);
            let part = |wanted: bool| {
                let entries = map.entries();
                let entries = entries
                    .filter(|(key, _)| wanted == (is_added(key) && before.get(key).is_null()));
                let part: Value = entries.map(|(key, value)| (key, value.clone())).collect();
                (!part.is_empty()).then_some(part)
            };
            live.set(name, part(false));
            added.set(name, part(true));
        } else if let (Some(nested), Some(elements)) = (field.nested(), live.get_mut(name)) {
            for (index, element) in elements.items_mut().iter_mut().enumerate() {
                let before = before.items().get(index).unwrap_or(Value::NULL);
                let inner = take_added_entries(&nested.block, element, before);
                if !nested.repeats() && has_mixed_map(&nested.block, &inner) {
                    added.set(name, Value::blocks([inner]));
                }
            }
        }
    }
    added
}

fn has_mixed_map(block: &Block, added: &Value) -> bool {
    let mut fields = block.fields.iter();
    !added.is_empty() || fields.any(|field| field.rule.service_adds.is_some())
}
