//! Value trees to and from msgpack, in the CLI's form.

use rmp::Marker;
use rmpv::ValueRef as Scalar;

use super::{Block, Field, Mismatch, Nesting, Number, Shape, Type, Value};

pub fn decode(block: &Block, bytes: &[u8]) -> Result<Value, Mismatch> {
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    let mut reader = Reader(bytes);
    let token = reader.token()?;
    Ok(block.sorted(reader.object(block, token)?))
}

pub fn encode(block: &Block, object: &Value) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.object(block, object);
    writer.0
}

/// Follows the schema, so no input takes it deeper than that.
struct Reader<'a>(&'a [u8]);

/// The start of a value. A collection's contents follow it.
enum Token<'a> {
    /// These fit any type.
    NullOrUnknown(Value),
    Array(u32),
    Map(u32),
    Text(&'a str),
    Other(Scalar<'a>),
}

impl<'a> Reader<'a> {
    fn token(&mut self) -> Result<Token<'a>, Mismatch> {
        let bytes = &mut self.0;
        let token = match bytes.first().copied().map(Marker::from_u8) {
            Some(Marker::FixArray(_) | Marker::Array16 | Marker::Array32) => {
                rmp::decode::read_array_len(bytes).ok().map(Token::Array)
            }
            Some(Marker::FixMap(_) | Marker::Map16 | Marker::Map32) => {
                rmp::decode::read_map_len(bytes).ok().map(Token::Map)
            }
            _ => match rmpv::decode::read_value_ref(bytes).ok() {
                Some(Scalar::Nil) => Some(Token::NullOrUnknown(Value::Null)),
                // Any extension: the CLI has a second one for unknowns with known bounds.
                Some(Scalar::Ext(..)) => Some(Token::NullOrUnknown(Value::Unknown)),
                Some(Scalar::String(text)) => text.into_str().map(Token::Text),
                other => other.map(Token::Other),
            },
        };
        token.ok_or_else(|| Mismatch::new("well-formed msgpack"))
    }

    fn key(&mut self) -> Result<&'a str, Mismatch> {
        match self.token()? {
            Token::Text(key) => Ok(key),
            _ => Err(Mismatch::new("keyed by strings")),
        }
    }

    fn items(
        &mut self,
        count: u32,
        item: impl Fn(&mut Self, Token<'a>) -> Result<Value, Mismatch>,
    ) -> Result<Vec<Value>, Mismatch> {
        let items = (0..count).map(|_| self.token().and_then(|token| item(self, token)));
        items.collect()
    }

    fn object(&mut self, block: &Block, token: Token) -> Result<Value, Mismatch> {
        let count = match token {
            Token::NullOrUnknown(value) => return Ok(value),
            Token::Map(count) => count,
            _ => return Err(Mismatch::new("an object")),
        };
        let mut entries = Vec::with_capacity(block.fields.len());
        for _ in 0..count {
            let field = block.field(self.key()?);
            let field = field.ok_or_else(|| Mismatch::new("an object of this release's schema"))?;
            match self
                .field(field)
                .map_err(|error| error.within(&field.name))?
            {
                Value::Null => {}
                value => entries.push((field.name.clone(), value)),
            }
        }
        Ok(Value::Map(entries.into()))
    }

    fn field(&mut self, field: &Field) -> Result<Value, Mismatch> {
        match (&field.shape, self.token()?) {
            (_, Token::NullOrUnknown(value)) => Ok(value),
            (Shape::Attribute(kind), token) => self.attribute(kind, token),
            (Shape::Block(nested), Token::Array(count)) => self
                .items(count, |reader, token| reader.object(&nested.block, token))
                .map(Value::blocks),
            (Shape::Block(nested), single) => {
                Ok(Value::blocks([self.object(&nested.block, single)?]))
            }
        }
    }

    fn attribute(&mut self, kind: &Type, token: Token) -> Result<Value, Mismatch> {
        let mismatch = || Mismatch::new(kind.noun());
        match (kind, token) {
            (_, Token::NullOrUnknown(value)) => Ok(value),
            (Type::Bool, Token::Other(Scalar::Boolean(flag))) => Ok(flag.into()),
            (Type::String, Token::Text(text)) => Ok(text.into()),
            (Type::Integer | Type::Float, token) => {
                number(token).map(Value::Number).ok_or_else(mismatch)
            }
            (Type::List(inner) | Type::Set(inner), Token::Array(count)) => self
                .items(count, |reader, token| reader.attribute(inner, token))
                .map(Value::List),
            (Type::Map(inner), Token::Map(count)) => (0..count)
                .map(|_| {
                    let (key, token) = (self.key()?, self.token()?);
                    Ok((key, self.attribute(inner, token)?))
                })
                .collect(),
            _ => Err(mismatch()),
        }
    }
}

fn number(token: Token) -> Option<Number> {
    let float = |number: f64| (!number.is_nan()).then_some(Number::Float(number));
    match token {
        Token::Text(digits) => Number::parse(digits),
        Token::Other(Scalar::Integer(whole)) => whole
            .as_i64()
            .map(Number::Int)
            .or_else(|| Number::parse(&whole.to_string())),
        Token::Other(Scalar::F32(number)) => float(number.into()),
        Token::Other(Scalar::F64(number)) => float(number),
        _ => None,
    }
}

/// Writing to a `Vec` cannot fail, so the library's results are dropped.
#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    /// The CLI wants every attribute and block, so the gaps of a sparse object are filled here.
    fn object(&mut self, block: &Block, object: &Value) {
        if !matches!(object, Value::Map(_)) {
            return self.plain(object);
        }
        self.map(block.fields.len());
        for field in &block.fields {
            self.scalar(field.name.as_str());
            let value = object.get(&field.name);
            match field.nested().filter(|_| !value.is_unknown()) {
                None => self.plain(value),
                Some(nested) if nested.nesting == Nesting::Single => {
                    self.object(&nested.block, value.first());
                }
                Some(nested) => {
                    self.array(value.items().len());
                    for element in value.items() {
                        self.object(&nested.block, element);
                    }
                }
            }
        }
    }

    fn plain(&mut self, value: &Value) {
        match value {
            Value::Null => self.scalar(Scalar::Nil),
            Value::Unknown => self.scalar(Scalar::Ext(0, &[0])),
            Value::Bool(flag) => self.scalar(Scalar::Boolean(*flag)),
            Value::Number(Number::Int(whole)) => self.scalar(*whole),
            Value::Number(Number::Float(number)) => self.scalar(*number),
            Value::Number(Number::Text(digits)) => self.scalar(digits.as_str()),
            Value::String(text) => self.scalar(text.as_str()),
            Value::List(items) => {
                self.array(items.len());
                items.iter().for_each(|item| self.plain(item));
            }
            Value::Map(entries) => {
                self.map(entries.iter().count());
                for (key, entry) in entries.iter() {
                    self.scalar(key.as_str());
                    self.plain(entry);
                }
            }
        }
    }

    fn scalar<'a>(&mut self, scalar: impl Into<Scalar<'a>>) {
        let _ = rmpv::encode::write_value_ref(&mut self.0, &scalar.into());
    }

    fn array(&mut self, count: usize) {
        let _ = rmp::encode::write_array_len(&mut self.0, count as u32);
    }

    fn map(&mut self, count: usize) {
        let _ = rmp::encode::write_map_len(&mut self.0, count as u32);
    }
}
