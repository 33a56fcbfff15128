use crate::model::{Block, Cost, Value};

/// What the planner knows of a resource.
#[derive(Clone, Copy)]
pub struct Model {
    pub block: &'static Block,
    pub cost: Cost,
    pub canonicalize: fn(&mut Value),
}

impl Model {
    /// For what is only ever read.
    pub fn plain(block: &'static Block) -> Self {
        Self {
            block,
            cost: Cost::StateOnly,
            canonicalize: |_| {},
        }
    }

    /// One spelling for each meaning: no blanks, no aliases.
    pub fn canonical(&self, object: &Value) -> Value {
        let mut object = without_blanks(self.block, object);
        self.block.each_object(&mut object, &mut resolve_aliases);
        if !object.is_null() {
            (self.canonicalize)(&mut object);
        }
        object
    }

    /// What a config asks for: its canonical form, with the defaults of the blocks it writes.
    pub fn desired(&self, config: &Value) -> Value {
        let mut desired = self.canonical(config);
        self.block.each_object(&mut desired, &mut |block, object| {
            for field in block
                .fields
                .iter()
                .filter(|field| !field.default().is_null())
            {
                if object.get(&field.name).is_null() {
                    object.set(&field.name, field.default().clone());
                }
            }
        });
        desired
    }
}

pub fn without_blanks(block: &Block, object: &Value) -> Value {
    block.without(object, |field, value| {
        field.rule.blank.as_ref() == Some(value)
    })
}

pub fn resolve_aliases(block: &Block, object: &mut Value) {
    for field in &block.fields {
        if let Some(target) = field.rule.alias_of {
            let value = object.take(&field.name);
            if !value.is_empty() {
                object.set(target, value);
            }
        }
    }
}
