//! What a replacement would lose without the diff showing it.

use super::meaning::departs;
use super::shared::shared_entries_beyond;
use crate::model::{Block, Origin, Path, Value};

/// The settings of the live object that neither the config nor state has.
pub fn losses(block: &Block, config: &Value, state: &Value, live: &Value) -> Vec<String> {
    let root = Path::default();
    let mut names = shared_entries_beyond(block, live, &[config, state], &root);
    unwritten(block, [config, state, live], &root, &mut names);
    names
}

fn unwritten(block: &Block, objects: [&Value; 3], parent: &Path, names: &mut Vec<String>) {
    for field in &block.fields {
        let values @ [config, state, live] = objects.map(|object| object.get(&field.name));
        let is_setting = matches!(field.rule.origin, Origin::Setting | Origin::Unreadable);
        if !is_setting || field.rule.others_add || live.is_null() {
            continue;
        }
        let path = parent.name(&field.name);
        match field.nested().filter(|nested| !nested.repeats()) {
            Some(nested) => unwritten(&nested.block, values.map(Value::first), &path, names),
            None if config.is_null() && state.is_null() && departs(field, live) => {
                names.push(path.to_string());
            }
            None => {}
        }
    }
}
