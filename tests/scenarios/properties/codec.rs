//! Values survive the wire, and no bytes cause a panic.

use fastrand::Rng;
use rmpv::Value as Pack;
use sparkfleet::engine::{Call, Object, SCHEMA_VERSION};
use sparkfleet::model::msgpack::{decode, encode};
use sparkfleet::model::{Block, Nesting, Number, Shape, Type, Value};
use sparkfleet::sandbox::{Options, Sandbox};
use tokio::runtime::Builder;

use super::driver::configured;
use super::test_each_resource;
use crate::trials::{self, Kind};

const TEXTS: [&str; 8] = [
    "",
    " ",
    "null",
    "0.1",
    "é\u{301}日本語🎉",
    "a\0b",
    "../\"?\n",
    "\u{feff}x",
];
const DIGITS: [&str; 8] = [
    "0.1",
    "-0.000001",
    "1e30",
    "1e-400",
    "1e400",
    "9223372036854775808",
    "-9223372036854775809",
    "3.14159265358979323846264338327950288",
];

fn rounds() -> usize {
    if trials::is_whole() { 3000 } else { 150 }
}

/// Any value of the schema's types, valid or not.
fn object(rng: &mut Rng, block: &Block) -> Value {
    let mut object = Value::object();
    for field in &block.fields {
        let value = match (&field.shape, rng.u8(..10)) {
            (_, ..6) => Value::Null,
            (Shape::Attribute(kind), _) => attribute(rng, kind),
            (Shape::Block(nested), 6) if nested.nesting != Nesting::Single => Value::Unknown,
            (Shape::Block(nested), _) => {
                let count = if nested.repeats() { rng.usize(1..3) } else { 1 };
                Value::blocks((0..count).map(|_| self::object(rng, &nested.block)))
            }
        };
        object.set(&field.name, value);
    }
    block.sorted(object)
}

fn attribute(rng: &mut Rng, kind: &Type) -> Value {
    match (kind, rng.u8(..10)) {
        (_, 0) => Value::Unknown,
        (_, 1) => Value::Null,
        (Type::Bool, _) => rng.bool().into(),
        (Type::String, _) => rng.choice(TEXTS).unwrap().into(),
        (Type::Integer | Type::Float, _) => Value::Number(number(rng)),
        (Type::List(inner) | Type::Set(inner), _) => {
            Value::List((0..rng.u8(..3)).map(|_| attribute(rng, inner)).collect())
        }
        (Type::Map(inner), _) => (0..rng.u8(..3))
            .map(|_| (rng.choice(TEXTS).unwrap(), attribute(rng, inner)))
            .collect(),
    }
}

fn number(rng: &mut Rng) -> Number {
    let floats = [
        -0.0,
        0.5,
        f64::MIN_POSITIVE,
        f64::MAX,
        f64::INFINITY,
        f64::NEG_INFINITY,
    ];
    match rng.u8(..4) {
        0 => Number::Int(rng.i64(..) >> rng.u8(..64)),
        1 => Number::Int(
            rng.choice([0, -1, i64::MIN, i64::MAX, (1 << 53) + 1])
                .unwrap(),
        ),
        2 => Number::Float(rng.choice(floats).unwrap()),
        _ => Number::Text(rng.choice(DIGITS).unwrap().into()),
    }
}

/// `bytes` with a few of them changed, added or cut off.
fn damaged(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    for _ in 0..rng.u8(1..4) {
        let at = rng.usize(..=bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at),
            1 | 2 => bytes.insert(at, rng.u8(..)),
            _ if at < bytes.len() => bytes[at] = rng.u8(..),
            _ => {}
        }
    }
    bytes
}

#[test]
fn every_value_comes_back_in_the_form_in_which_it_went() {
    for kind in Kind::ALL {
        let (schema, mut rng) = (kind.schema(), trials::rng(("values", kind)));
        for _ in 0..rounds() {
            let value = object(&mut rng, schema);
            let back = decode(schema, &encode(schema, &value)).unwrap();
            // Equality would take "0.1" for 0.1, and -0 for 0.
            assert_eq!(format!("{back:?}"), format!("{value:?}"));
        }
    }
}

#[test]
fn the_clis_other_forms_of_numbers_and_unknowns_are_read() {
    let schema = Kind::Pool.schema();
    let read = |pack: Pack| {
        let mut bytes = Vec::new();
        let pool = Pack::Map(vec![("max_capacity".into(), pack)]);
        rmpv::encode::write_value(&mut bytes, &pool).unwrap();
        decode(schema, &bytes)
            .map(|pool| pool.get("max_capacity").to_string())
            .ok()
    };
    let refined = Pack::Ext(12, vec![0x81, 0x01, 0xc2]);
    assert_eq!(read(refined).unwrap(), "(known after apply)");
    assert_eq!(read(u64::MAX.into()).unwrap(), "18446744073709551615");
    assert_eq!(read(Pack::F32(2.5)).unwrap(), "2.5");
    assert_eq!(read("7".into()).unwrap(), "7");
    for not_a_number in [f64::NAN.into(), "NaN".into(), "".into(), true.into()] {
        assert_eq!(read(not_a_number), None);
    }
}

#[test]
fn endless_nesting_and_lengths_that_lie_are_refused() {
    let nested = |opening: &[u8]| opening.repeat(1_000_000);
    let huge = |marker: u8| vec![marker, 0xff, 0xff, 0xff, 0xff, 0];
    let cases = [nested(&[0x91]), nested(&[0x81, 0xa0])];
    for bytes in cases
        .into_iter()
        .chain([0xc6, 0xc9, 0xdb, 0xdd, 0xdf].map(huge))
    {
        assert!(decode(Kind::Pool.schema(), &bytes).is_err());
    }
}

test_each_resource!(no_bytes_panic_the_codec_the_checks_the_planner_or_the_state_reader);

fn no_bytes_panic_the_codec_the_checks_the_planner_or_the_state_reader(kind: Kind) {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let (resource, mut rng) = (
        configured(kind, &sandbox.url()),
        trials::rng(("bytes", kind)),
    );
    let (schema, call, mut refused) = (resource.schema(), Call::default(), 0);
    for _ in 0..rounds() {
        let value = object(&mut rng, schema);
        let noise: Vec<_> = (0..rng.u8(..)).map(|_| rng.u8(..)).collect();
        let whole = encode(schema, &value);
        for bytes in [noise, damaged(&mut rng, whole.clone()), whole] {
            let Ok(config) = decode(schema, &bytes) else {
                refused += 1;
                continue;
            };
            // Under ignore_changes, a plan gets values that no check has seen.
            resource.check(&config);
            runtime.block_on(resource.plan(&call, Object::default(), &config));
        }
        let stored = serde_json::Value::from(&value).to_string().into_bytes();
        for state in [damaged(&mut rng, stored.clone()), stored] {
            let version = rng.choice([0, SCHEMA_VERSION]).unwrap();
            resource.upgrade(&call, kind.name(), version, &state);
        }
    }
    assert!(refused > rounds(), "the damage was too mild");
}

#[test]
fn no_text_panics_an_id_parser_and_what_it_accepts_is_plain() {
    let ids = [
        (Kind::Pool, "0101-120000-brick1-pool-abcd1234"),
        (Kind::Cluster, "0101-120000-abcd1234"),
        (Kind::Policy, "000A1B2C3D4E5F60"),
        (Kind::EmrCluster, "j-2ABCDEFGH@us-east-1"),
        (Kind::Fleet, "j-2ABC/if-3DEF@us-east-1"),
        (
            Kind::Dataproc,
            "projects/example/regions/us-east1/clusters/etl",
        ),
    ];
    let sandbox = Sandbox::start(Options::default()).unwrap();
    for (kind, id) in ids {
        let (resource, mut rng) = (configured(kind, &sandbox.url()), trials::rng(("ids", kind)));
        let mut accepted = 0;
        for _ in 0..10 * rounds() {
            let id = String::from_utf8_lossy(&damaged(&mut rng, id.into())).into_owned();
            let call = Call::default();
            let imported = resource.import(&call, &id, Value::NULL);
            assert_eq!(imported.is_none(), call.take_diagnostics().has_errors());
            if imported.is_some() {
                accepted += 1;
                let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_/@.:".contains(c);
                assert!(id.trim().chars().all(is_plain), "{kind} takes {id:?}");
            }
        }
        assert!(accepted > 0, "the damage was too harsh");
    }
}
