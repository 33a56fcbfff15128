//! Value trees to and from the CLI's msgpack.

use rmpv::Value as Pack;

use super::proto;
use crate::engine;
use crate::model::json::Mismatch;
use crate::model::{Block, Field, Nesting, Number, Shape, Type, Value};

/// The library counts about two levels for each of ours, and our deepest schema has 16.
const DEEPEST: usize = 128;

pub fn unpack(block: &Block, packed: Option<proto::Packed>) -> engine::Result<Value> {
    Ok(decode(block, &packed.unwrap_or_default().msgpack)?)
}

pub fn pack(block: &Block, value: &Value) -> Option<proto::Packed> {
    Some(proto::Packed {
        msgpack: encode(block, value),
    })
}

pub fn decode(block: &Block, mut bytes: &[u8]) -> Result<Value, Mismatch> {
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    let pack = rmpv::decode::read_value_with_max_depth(&mut bytes, DEEPEST)
        .map_err(|_| Mismatch::new("msgpack of a sane depth").within("the value"))?;
    Ok(block.sorted(decode_object(block, pack)?))
}

pub fn encode(block: &Block, object: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to a `Vec` cannot fail.
    let _ = rmpv::encode::write_value(&mut bytes, &encode_object(block, object));
    bytes
}

/// Any extension is an unknown: the CLI has a second one for unknowns with known bounds.
fn decode_with(
    pack: Pack,
    known: impl FnOnce(Pack) -> Result<Value, Mismatch>,
) -> Result<Value, Mismatch> {
    match pack {
        Pack::Nil => Ok(Value::Null),
        Pack::Ext(..) => Ok(Value::Unknown),
        pack => known(pack),
    }
}

fn decode_object(block: &Block, pack: Pack) -> Result<Value, Mismatch> {
    decode_with(pack, |pack| {
        let Pack::Map(members) = pack else {
            return Err(Mismatch::new("an object"));
        };
        let mut object = Value::object();
        for (name, member) in members {
            let field = name.as_str().and_then(|name| block.field(name));
            let field = field.ok_or(Mismatch::new("an object of this release's schema"))?;
            object.set(
                &field.name,
                decode_field(field, member).map_err(|error| error.within(&field.name))?,
            );
        }
        Ok(object)
    })
}

fn decode_field(field: &Field, pack: Pack) -> Result<Value, Mismatch> {
    decode_with(pack, |pack| match (&field.shape, pack) {
        (Shape::Attribute(kind), pack) => decode_attribute(kind, pack),
        (Shape::Block(nested), Pack::Array(elements)) => {
            let elements = elements
                .into_iter()
                .map(|element| decode_object(&nested.block, element));
            Ok(Value::blocks(elements.collect::<Result<Vec<_>, _>>()?))
        }
        (Shape::Block(nested), single) => {
            Ok(Value::blocks([decode_object(&nested.block, single)?]))
        }
    })
}

fn decode_attribute(kind: &Type, pack: Pack) -> Result<Value, Mismatch> {
    let mismatch = || Mismatch::new(kind.noun());
    decode_with(pack, |pack| match (kind, pack) {
        (Type::Bool, Pack::Boolean(flag)) => Ok(flag.into()),
        (Type::String, Pack::String(text)) => {
            text.into_str().map(Value::String).ok_or_else(mismatch)
        }
        (Type::Integer | Type::Float, pack) => {
            decode_number(&pack).map(Value::Number).ok_or_else(mismatch)
        }
        (Type::List(inner) | Type::Set(inner), Pack::Array(items)) => {
            let items = items.into_iter().map(|item| decode_attribute(inner, item));
            items.collect::<Result<_, _>>().map(Value::List)
        }
        (Type::Map(inner), Pack::Map(entries)) => entries
            .into_iter()
            .map(|(key, entry)| {
                Ok((
                    key.as_str().ok_or_else(mismatch)?.to_owned(),
                    decode_attribute(inner, entry)?,
                ))
            })
            .collect(),
        _ => Err(mismatch()),
    })
}

fn decode_number(pack: &Pack) -> Option<Number> {
    match pack {
        Pack::Integer(whole) => whole
            .as_i64()
            .map(Number::Int)
            .or_else(|| Number::parse(&whole.to_string())),
        Pack::String(digits) => Number::parse(digits.as_str()?),
        _ => pack
            .as_f64()
            .filter(|value| !value.is_nan())
            .map(Number::Float),
    }
}

/// The CLI wants every attribute and block, so the gaps of a sparse object are filled here.
fn encode_object(block: &Block, object: &Value) -> Pack {
    if !matches!(object, Value::Map(_)) {
        return encode_plain(object);
    }
    let members = block.fields.iter().map(|field| {
        let value = object.get(&field.name);
        let pack = match field.nested().filter(|_| !value.is_unknown()) {
            None => encode_plain(value),
            Some(nested) if nested.nesting == Nesting::Single => {
                encode_object(&nested.block, value.first())
            }
            Some(nested) => Pack::Array(
                value
                    .items()
                    .iter()
                    .map(|item| encode_object(&nested.block, item))
                    .collect(),
            ),
        };
        (field.name.as_str().into(), pack)
    });
    Pack::Map(members.collect())
}

fn encode_plain(value: &Value) -> Pack {
    match value {
        Value::Null => Pack::Nil,
        Value::Unknown => Pack::Ext(0, vec![0]),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(Number::Int(whole)) => (*whole).into(),
        Value::Number(Number::Float(number)) => (*number).into(),
        Value::Number(Number::Text(text)) | Value::String(text) => text.as_str().into(),
        Value::List(items) => Pack::Array(items.iter().map(encode_plain).collect()),
        Value::Map(entries) => Pack::Map(
            entries
                .iter()
                .map(|(key, entry)| (key.as_str().into(), encode_plain(entry)))
                .collect(),
        ),
    }
}
