//! Schemas as the CLI wants them.

use serde_json::{Value as Json, json};

use super::module;
use super::proto::{self, TextKind, nested_block};
use crate::engine::{Catalog, SCHEMA_VERSION};
use crate::model::{Block, Cost, Field, Nested, Nesting, Origin, Shape, Type};

const CAPABILITIES: proto::Capabilities = proto::Capabilities {
    plan_destroy: true,
    get_provider_schema_optional: true,
    move_resource_state: true,
    generate_resource_config: true,
};

pub fn metadata(catalog: &Catalog) -> proto::MetadataReply {
    let named = |&name: &&str| proto::TypeName { name: name.into() };
    let resources: Vec<_> = catalog.resources.keys().map(named).collect();
    proto::MetadataReply {
        capabilities: Some(CAPABILITIES),
        data_sources: catalog.data_sources.keys().map(named).collect(),
        actions: catalog.actions.keys().map(named).collect(),
        lists: resources.clone(),
        resources,
    }
}

pub fn provider(settings: &Block, catalog: &Catalog) -> proto::SchemaReply {
    let schema = |version, block: &Block, cost| proto::Schema {
        version,
        block: Some(wire_block(block, block.description.clone(), cost)),
    };
    let mut reply = proto::SchemaReply {
        provider: Some(schema(0, settings, None)),
        provider_meta: Some(schema(0, module::schema(), None)),
        capabilities: Some(CAPABILITIES),
        ..Default::default()
    };
    for (&name, resource) in &catalog.resources {
        reply.resources.insert(
            name.into(),
            schema(
                SCHEMA_VERSION,
                resource.schema(),
                Some(resource.info().cost),
            ),
        );
        reply
            .lists
            .insert(name.into(), schema(0, resource.filter_schema(), None));
    }
    for (&name, source) in &catalog.data_sources {
        reply
            .data_sources
            .insert(name.into(), schema(0, source.schema(), None));
    }
    for (&name, action) in &catalog.actions {
        let block = wire_block(action.schema(), action.info().description.into(), None);
        let schema = Some(proto::Schema {
            version: 0,
            block: Some(block),
        });
        reply
            .actions
            .insert(name.into(), proto::ActionSchema { schema });
    }
    reply
}

pub fn identities(catalog: &Catalog) -> proto::IdentitySchemasReply {
    let attribute = |field: &Field| proto::IdentityAttribute {
        name: field.name.to_string(),
        type_json: field_type(field).to_string().into(),
        required_for_import: field.required,
        optional_for_import: !field.required,
        description: field.description.clone(),
    };
    let schemas = catalog.resources.iter().map(|(&name, resource)| {
        let attributes = resource
            .identity_schema()
            .fields
            .iter()
            .map(attribute)
            .collect();
        (
            name.to_owned(),
            proto::IdentitySchema {
                version: 0,
                attributes,
            },
        )
    });
    proto::IdentitySchemasReply {
        schemas: schemas.collect(),
    }
}

fn wire_block(block: &Block, description: String, enclosing: Option<Cost>) -> proto::Block {
    let mut wire = proto::Block {
        description,
        description_kind: TextKind::Markdown.into(),
        ..Default::default()
    };
    for field in &block.fields {
        let cost = field.stated_cost(enclosing);
        // A block cannot be computed, so a computed struct is served as an attribute.
        match field
            .nested()
            .filter(|_| !field.is_computed() && !field.rule.as_attribute)
        {
            Some(nested) => wire.blocks.push(wire_nested(field, nested, cost)),
            None => wire.attributes.push(wire_attribute(field, cost)),
        }
    }
    wire
}

fn wire_nested(field: &Field, nested: &Nested, cost: Option<Cost>) -> proto::NestedBlock {
    let limits = &field.rule.limits;
    // The CLI would hold an existing object to a cloud's limit too. A limit of one shapes bindings.
    let only_one = limits.max_items.filter(|most| *most == 1);
    let (nesting, max_items) = match nested.nesting {
        Nesting::Single => (nested_block::Nesting::Single, None),
        Nesting::One | Nesting::List => (nested_block::Nesting::List, only_one),
        Nesting::Set => (nested_block::Nesting::Set, only_one),
    };
    proto::NestedBlock {
        name: field.name.to_string(),
        block: Some(wire_block(&nested.block, field.documentation(cost), cost)),
        nesting: nesting.into(),
        min_items: limits.min_items as i64,
        max_items: max_items.unwrap_or(0) as i64,
    }
}

fn wire_attribute(field: &Field, cost: Option<Cost>) -> proto::Attribute {
    proto::Attribute {
        name: field.name.to_string(),
        type_json: field_type(field).to_string().into(),
        description: field.documentation(cost),
        description_kind: TextKind::Markdown.into(),
        required: field.required,
        optional: !field.required && !field.is_computed(),
        // Unset, a list of objects is planned as empty.
        computed: field.is_filled_in() || field.rule.as_attribute,
        sensitive: field.sensitive,
        write_only: field.rule.origin == Origin::WriteOnly,
    }
}

fn field_type(field: &Field) -> Json {
    let nested = match &field.shape {
        Shape::Attribute(kind) => return attribute_type(kind),
        Shape::Block(nested) => nested,
    };
    let members: Json = nested
        .block
        .fields
        .iter()
        .map(|inner| (&inner.name, field_type(inner)))
        .collect();
    match nested.nesting {
        Nesting::Single => json!(["object", members]),
        Nesting::One | Nesting::List => json!(["list", ["object", members]]),
        Nesting::Set => json!(["set", ["object", members]]),
    }
}

fn attribute_type(kind: &Type) -> Json {
    match kind {
        Type::Bool => json!("bool"),
        Type::Integer | Type::Float => json!("number"),
        Type::String => json!("string"),
        Type::List(inner) => json!(["list", attribute_type(inner)]),
        Type::Set(inner) => json!(["set", attribute_type(inner)]),
        Type::Map(inner) => json!(["map", attribute_type(inner)]),
    }
}
