//! Value trees to and from JSON: a stored state, or a cloud's API.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use serde_json::Value as Json;

use super::{
    Block, Field, Mismatch, Number, Origin, Shape, Type, Typed, Value, from_value, to_value,
};

/// How an API spells our snake_case names.
#[derive(Clone, Copy, Debug)]
pub enum Case {
    Snake,
    Camel,
    Pascal,
}

#[derive(Clone, Copy)]
enum Form {
    /// Our own names.
    State,
    Request(Case),
    Reply(Case),
}

impl Form {
    fn field<'a>(self, block: &'a Block, name: &str) -> Option<&'a Field> {
        block
            .fields
            .iter()
            .find(|field| self.name(field) == Some(name))
    }

    /// The field's name in this form, or `None` if it does not appear.
    fn name(self, field: &Field) -> Option<&str> {
        let rule = &field.rule;
        let case = match self {
            Self::State => return Some(&field.name),
            _ if rule.custom_mapping || rule.alias_of.is_some() => return None,
            _ if matches!(rule.origin, Origin::Local | Origin::WriteOnly) => return None,
            Self::Request(_) if field.is_computed() => return None,
            Self::Request(case) | Self::Reply(case) => case,
        };
        let own = &field.name;
        Some(match (rule.api_name, case) {
            (Some(name), _) => name,
            (None, Case::Snake) => own,
            (None, Case::Camel) => field.camel_name.get_or_init(|| own.to_lower_camel_case()),
            (None, Case::Pascal) => field.pascal_name.get_or_init(|| own.to_upper_camel_case()),
        })
    }
}

/// The field's name in a request, or `None` if `to_api` leaves it out.
pub fn api_name(field: &Field, case: Case) -> Option<&str> {
    Form::Request(case).name(field)
}

/// A request body with everything that is set in `spec`, under the API's names.
pub fn to_api<T: Typed>(spec: &T, case: Case) -> Result<Json, Mismatch> {
    Ok(write(Block::of::<T>(), &to_value(spec)?, case))
}

/// Reads a reply. Fields that we do not know are ignored, and absent required ones are zero.
pub fn from_api<T: Typed>(reply: &Json, case: Case) -> Result<T, Mismatch> {
    from_value(&read(Block::of::<T>(), reply, Form::Reply(case))?)
}

/// The members of a reply that `T` has no field for, as `a.b.c` under the API's names.
pub fn unknown_members<T: Typed>(reply: &Json, case: Case) -> Vec<String> {
    fn within(block: &Block, reply: &Json, form: Form) -> Vec<String> {
        if let Json::Array(elements) = reply {
            let each = elements
                .iter()
                .flat_map(|element| within(block, element, form));
            return each.collect();
        }
        let members = reply.as_object().into_iter().flatten();
        let unknown = members.flat_map(|(name, member)| match form.field(block, name) {
            None => vec![name.clone()],
            Some(field) => {
                let inner = field
                    .nested()
                    .map(|nested| within(&nested.block, member, form));
                let inner = inner.into_iter().flatten();
                inner.map(|inner| format!("{name}.{inner}")).collect()
            }
        });
        unknown.collect()
    }
    within(Block::of::<T>(), reply, Form::Reply(case))
}

/// Copies into `request` each member of `held` that `T` has no field for, so that a write which
/// replaces the object keeps it. Inside a block that the request drops, it goes with the block.
/// An element of a list is recognised by the members that we know.
pub fn carry_unknown<T: Typed>(held: &Json, request: &mut Json, case: Case) {
    fn within(block: &Block, held: &Json, request: &mut Json, form: Form) {
        match (held, request) {
            (Json::Array(held), Json::Array(elements)) => {
                for element in elements {
                    let ours = read(block, element, form).ok();
                    let is_same = |theirs: &&Json| read(block, theirs, form).ok() == ours;
                    if let Some(theirs) = held.iter().find(is_same) {
                        within(block, theirs, element, form);
                    }
                }
            }
            (Json::Object(held), Json::Object(members)) => {
                for (name, theirs) in held {
                    match (
                        form.field(block, name).map(Field::nested),
                        members.get_mut(name),
                    ) {
                        (None, None) => drop(members.insert(name.clone(), theirs.clone())),
                        (Some(Some(nested)), Some(ours)) => {
                            within(&nested.block, theirs, ours, form)
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    within(Block::of::<T>(), held, request, Form::Reply(case));
}

/// Reads JSON under our own names, ignoring attributes that the schema lacks.
pub fn from_state(block: &Block, json: &Json) -> Result<Value, Mismatch> {
    Ok(block.sorted(read(block, json, Form::State)?))
}

fn write(block: &Block, object: &Value, case: Case) -> Json {
    let members = block.fields.iter().filter_map(|field| {
        let json = match (object.get(&field.name), &field.shape) {
            (Value::Null | Value::Unknown, _) => return None,
            (number @ Value::Number(_), _) if field.rule.quoted => {
                Json::from(number).to_string().into()
            }
            (value, Shape::Attribute(_)) => (&value.without_unknowns()).into(),
            (value, Shape::Block(nested)) if nested.repeats() => value
                .items()
                .iter()
                .map(|element| write(&nested.block, element, case))
                .collect(),
            (value, Shape::Block(nested)) => write(&nested.block, value.first(), case),
        };
        Some((api_name(field, case)?, json))
    });
    members.collect()
}

fn read(block: &Block, json: &Json, form: Form) -> Result<Value, Mismatch> {
    let members = json.as_object().ok_or(Mismatch::new("an object"))?;
    let mut object = Value::object();
    for field in &block.fields {
        let Some(member) = form.name(field).and_then(|name| members.get(name)) else {
            continue;
        };
        let value = read_field(field, member, form).map_err(|error| error.within(&field.name))?;
        object.set(&field.name, value);
    }
    Ok(object)
}

fn read_field(field: &Field, json: &Json, form: Form) -> Result<Value, Mismatch> {
    match (&field.shape, json) {
        (_, Json::Null) => Ok(Value::Null),
        (Shape::Attribute(kind), _) => read_attribute(kind, json),
        (Shape::Block(nested), Json::Array(elements)) => {
            let elements = elements.iter().map(|element| match element {
                // Official providers store an empty block as `[null]`.
                Json::Null => Ok(Value::object()),
                _ => read(&nested.block, element, form),
            });
            Ok(Value::blocks(elements.collect::<Result<Vec<_>, _>>()?))
        }
        (Shape::Block(nested), _) => Ok(Value::blocks([read(&nested.block, json, form)?])),
    }
}

fn read_attribute(kind: &Type, json: &Json) -> Result<Value, Mismatch> {
    match (kind, json) {
        (_, Json::Null)
        | (Type::Bool, Json::Bool(_))
        | (Type::String, Json::String(_))
        | (Type::Integer | Type::Float, Json::Number(_)) => Ok(json.into()),
        // Some APIs quote their 64-bit numbers.
        (Type::Integer | Type::Float, Json::String(digits)) => Number::parse(digits)
            .map(Value::Number)
            .ok_or(Mismatch::new(kind.noun())),
        (Type::List(inner) | Type::Set(inner), Json::Array(items)) => {
            let items = items.iter().map(|item| read_attribute(inner, item));
            items.collect::<Result<_, _>>().map(Value::List)
        }
        (Type::Map(inner), Json::Object(entries)) => entries
            .iter()
            .map(|(key, entry)| Ok((key.as_str(), read_attribute(inner, entry)?)))
            .collect(),
        _ => Err(Mismatch::new(kind.noun())),
    }
}

/// Unknowns become null, and a map's null entries are left out.
impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null | Value::Unknown => Self::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Number(number) => number.as_i64().map_or(number.as_f64().into(), Self::from),
            Value::String(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::from).collect(),
            Value::Map(_) => value
                .entries()
                .map(|(key, entry)| (key, Self::from(entry)))
                .collect(),
        }
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => number.as_i64().map_or(number.as_f64().into(), Self::from),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::List(items.iter().map(Self::from).collect()),
            Json::Object(members) => members
                .iter()
                .map(|(key, json)| (key, json.into()))
                .collect(),
        }
    }
}
