//! Value trees to and from the structs that describe them.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserializer, Serialize, forward_to_deserialize_any};

use super::{Block, Field, Mismatch, Shape, Value, msgpack};

/// A struct that describes a schema and holds its values.
pub trait Typed: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static> Typed for T {}

/// Goes by way of msgpack, which is quicker to write than a JSON tree. A field that the schema
/// skips is a mismatch.
pub fn to_value<T: Typed>(spec: &T) -> Result<Value, Mismatch> {
    let bytes = rmp_serde::to_vec_named(spec).map_err(|_| Mismatch::new("a plain value"))?;
    msgpack::decode(Block::of::<T>(), &bytes)
}

/// Unknown values become `None`. A struct needs its required fields, so absent ones are zero.
pub fn from_value<T: Typed>(value: &Value) -> Result<T, Mismatch> {
    project(Block::of::<T>(), value)
}

/// Reads those fields of `block` that `T` names.
pub fn project<T: DeserializeOwned>(block: &Block, value: &Value) -> Result<T, Mismatch> {
    T::deserialize(Source {
        name: None,
        part: Part::Object(block, value),
    })
}

/// A part of a tree, as serde reads it.
struct Source<'a> {
    /// The field to blame for a mismatch.
    name: Option<&'a str>,
    part: Part<'a>,
}

enum Part<'a> {
    Object(&'a Block, &'a Value),
    Elements(&'a Block, &'a [Value]),
    Attribute(Value),
}

impl<'a> Part<'a> {
    /// `None` if the struct is not told of the field.
    fn of(field: &'a Field, value: &'a Value) -> Option<Self> {
        let is_set = !value.is_null() && !value.is_unknown();
        match &field.shape {
            Shape::Block(nested) if nested.repeats() => {
                Some(Self::Elements(&nested.block, value.items()))
            }
            Shape::Block(nested) => (is_set || field.rule.limits.min_items > 0)
                .then(|| Self::Object(&nested.block, value.first())),
            Shape::Attribute(_) if is_set => Some(Self::Attribute(value.clone())),
            Shape::Attribute(kind) => field.required.then(|| Self::Attribute(kind.zero())),
        }
    }

    fn unnamed(self) -> Source<'a> {
        Source {
            name: None,
            part: self,
        }
    }

    fn visit<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Mismatch> {
        match self {
            Self::Object(..) | Self::Attribute(Value::Map(_)) => {
                visitor.visit_map(MapDeserializer::new(self.members().into_iter()))
            }
            Self::Elements(..) | Self::Attribute(Value::List(_)) => {
                visitor.visit_seq(SeqDeserializer::new(self.items().into_iter()))
            }
            Self::Attribute(Value::Null | Value::Unknown) => visitor.visit_unit(),
            Self::Attribute(Value::Bool(flag)) => visitor.visit_bool(*flag),
            Self::Attribute(Value::String(text)) => visitor.visit_str(text),
            Self::Attribute(Value::Number(number)) => match (number.as_i64(), number.as_f64()) {
                (Some(whole), _) => visitor.visit_i64(whole),
                (None, number) if number.is_finite() => visitor.visit_f64(number),
                _ => Err(Mismatch::new("a finite number")),
            },
        }
    }

    fn members(&self) -> Vec<(&str, Source<'_>)> {
        match self {
            Self::Object(block, object) => {
                let members = block.fields.iter().filter_map(|field| {
                    let part = Part::of(field, object.get(&field.name))?;
                    let name = Some(field.name.as_str());
                    Some((field.name.as_str(), Source { name, part }))
                });
                members.collect()
            }
            Self::Attribute(map) => {
                let known = map.entries().filter(|(_, entry)| !entry.is_unknown());
                let source = |entry: &Value| Part::Attribute(entry.clone()).unnamed();
                known.map(|(key, entry)| (key, source(entry))).collect()
            }
            Self::Elements(..) => Vec::new(),
        }
    }

    fn items(&self) -> Vec<Source<'_>> {
        match self {
            Self::Elements(block, elements) => {
                let source = |element| Part::Object(block, element).unnamed();
                elements.iter().map(source).collect()
            }
            Self::Attribute(list) => {
                let known = list.items().iter().filter(|item| !item.is_unknown());
                let source = |item: &Value| Part::Attribute(item.clone()).unnamed();
                known.map(source).collect()
            }
            Self::Object(..) => Vec::new(),
        }
    }
}

impl<'de> Deserializer<'de> for Source<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        let read = self.part.visit(visitor);
        read.map_err(|error| self.name.into_iter().fold(error, Mismatch::within))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.part {
            Part::Attribute(Value::Null) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map struct enum identifier
    }
}

impl IntoDeserializer<'_, Mismatch> for Source<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Serde's own message would quote the value.
impl de::Error for Mismatch {
    fn custom<T: Display>(_: T) -> Self {
        Self::new("complete and of the right type")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;

    use super::*;
    use crate::model::Number;

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
    struct Job {
        name: String,
        share: Option<f64>,
        arguments: Option<Vec<String>>,
        tags: Option<BTreeMap<String, String>>,
        main: Step,
        clean_up: Option<Step>,
        more: Vec<Step>,
    }

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
    struct Step {
        retries: Count,
    }

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
    struct Count(i64);

    fn steps(retries: impl Into<Value>) -> Value {
        Value::blocks([Value::from_iter([("retries", retries.into())])])
    }

    #[test]
    fn a_struct_comes_back_whole_and_its_tree_is_sparse() {
        let job = Job {
            share: Some(0.1),
            clean_up: Some(Step {
                retries: Count(i64::MAX),
            }),
            ..Job::default()
        };
        let tree = to_value(&job).unwrap();
        let expected = [
            ("name", "".into()),
            ("share", 0.1.into()),
            ("main", steps(0)),
            ("clean_up", steps(i64::MAX)),
        ];
        assert_eq!(tree, Value::from_iter(expected));
        assert_eq!(from_value::<Job>(&tree).unwrap(), job);
    }

    #[test]
    fn what_is_unknown_is_left_out_and_what_is_required_is_zero() {
        let tags = [("a", Value::Unknown), ("b", Value::Null), ("c", "3".into())];
        let tree = Value::from_iter([
            ("name", Value::Unknown),
            ("share", 1.into()),
            ("arguments", Value::List(vec![Value::Unknown, "-v".into()])),
            ("tags", Value::from_iter(tags)),
            ("clean_up", Value::Unknown),
            ("more", steps(2.0)),
        ]);
        let expected = Job {
            share: Some(1.0),
            arguments: Some(vec!["-v".into()]),
            tags: Some([("c".into(), "3".into())].into()),
            more: vec![Step { retries: Count(2) }],
            ..Job::default()
        };
        assert_eq!(from_value::<Job>(&tree).unwrap(), expected);
    }

    #[test]
    fn a_mismatch_names_the_field_and_not_its_value() {
        let error = |name, value| {
            let tree = Value::from_iter([(name, value)]);
            from_value::<Job>(&tree).unwrap_err().to_string()
        };
        for wrong in [steps("hunter2"), steps(1.5)] {
            assert_eq!(
                error("more", wrong),
                "more.retries is not complete and of the right type"
            );
        }
        let huge = Value::Number(Number::Text("1e400".into()));
        assert_eq!(error("share", huge), "share is not a finite number");
    }
}
