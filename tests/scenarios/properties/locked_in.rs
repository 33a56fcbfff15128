//! A rule about what may be created or changed never stops a refresh, an import or a destroy.
//!
//! The sandbox keeps the clouds' rules too, so these objects exist in state alone.

use serde_json::{Value as Json, json};
use sparkfleet::engine::Object;
use sparkfleet::model::{Field, Origin, Shape, Type, Value};

use super::driver::Driver;
use super::generator::Generator;
use super::{Case, TALLY, for_each_chosen_field, test_each_resource};
use crate::trials::{self, Kind};

/// Configs drawn with no regard for the rules across fields, for each field.
const UNFILTERED: usize = 4;

test_each_resource!(an_object_that_breaks_a_rule_is_never_locked_in);

fn an_object_that_breaks_a_rule_is_never_locked_in(kind: Kind) {
    let is_the_clouds = |case: &Case| case.schema_field().rule.origin != Origin::Local;
    let refusals = for_each_chosen_field(kind, is_the_clouds, |case| {
        let mut generator = Generator::new(case, "locked in");
        let mut driver = generator.driver();
        let valid = generator.config(&driver);
        let mut configs: Vec<_> = (0..UNFILTERED).map(|_| generator.unfiltered()).collect();
        // A limit that the schema states must be among what is broken.
        let stated = past_stated_limits(case.schema_field());
        for (index, value) in stated
            .iter()
            .chain(&odd_values(case.schema_field()))
            .enumerate()
        {
            let mut config = valid.clone();
            case.rewrite(&mut config, value.clone());
            assert!(
                index >= stated.len() || driver.plan(&config).is_err(),
                "{config}"
            );
            configs.push(config);
        }
        configs.extend(overfilled(case, &valid));
        configs.retain(|config| driver.is_well_formed(config) && driver.plan(config).is_err());
        for config in &configs {
            assert_free(&mut driver, config);
        }
        configs.len()
    });
    let total: usize = refusals.iter().sum();
    println!("{TALLY}{kind}: {total} configs that a create refuses");
    assert!(trials::is_narrowed() || total > refusals.len() / 2);
}

/// A refresh and a destroy validate the config and plan it, and an import does so with generated config.
fn assert_free(driver: &mut Driver, config: &Value) {
    let state = driver.as_if_created(config);
    driver.stored.state = state.clone();
    let generated = driver.generated_config();
    for (source, config) in [
        ("applied", config),
        ("from_takeover", config),
        ("from_import", config),
        ("from_import", &generated),
    ] {
        // What someone set is the config, and the rest of state is what the cloud filled in.
        let mut set = Json::from(config);
        for computed in ["effective_labels", "effective_tags"] {
            set[computed] = state.get(computed).into();
        }
        let live = json!([{"is": set}, {"is": Json::from(&state)}]);
        let private = json!({"sparkfleet": {"source": source, "live": live}});
        driver.stored.private = private.to_string().into();
        if let Err(refusal) = driver.plan(config) {
            panic!("{refusal}\nsource {source}\nconfig {config}\nstate  {state}");
        }
    }
    driver.plan_destroy().unwrap();
    driver.stored = Object::default();
}

fn past_stated_limits(field: &Field) -> Vec<Value> {
    let limits = &field.rule.limits;
    let mut values: Vec<Value> = Vec::new();
    // A step of two, since one below the least may be how users write "unset".
    values.extend(limits.least.map(|least| (least - 2).into()));
    values.extend(limits.most.map(|most| (most + 2).into()));
    values.extend(limits.length.map(|(_, most)| "x".repeat(most + 1).into()));
    if !limits.choices.is_empty() && !limits.choices_may_grow {
        values.push("NEWLY_ADDED".into());
    }
    let Shape::Attribute(kind) = &field.shape else {
        unreachable!()
    };
    let mut values: Vec<_> = values
        .into_iter()
        .map(|value| holding(kind, &value, 1))
        .collect();
    values.extend(
        limits
            .max_items
            .map(|most| holding(kind, &"a".into(), most + 1)),
    );
    values
}

/// For the checks that are functions.
fn odd_values(field: &Field) -> Vec<Value> {
    let Shape::Attribute(kind) = &field.shape else {
        unreachable!()
    };
    let scalars: Vec<Value> = match kind {
        Type::Bool => Vec::new(),
        Type::Integer | Type::Float => vec![(-7).into(), 5.into(), 9_999_999.into()],
        _ => vec!["Odd Text!".into()],
    };
    scalars
        .iter()
        .map(|value| holding(kind, value, 1))
        .collect()
}

/// The scalar itself, or a collection of that many different ones.
fn holding(kind: &Type, scalar: &Value, count: usize) -> Value {
    let nth = |index| match scalar.as_str() {
        Some(text) if index > 0 => format!("{text}{index}").into(),
        _ => scalar.clone(),
    };
    match kind {
        Type::List(_) | Type::Set(_) => Value::List((0..count).map(nth).collect()),
        Type::Map(inner) => (0..count)
            .map(|index| (format!("k{index}"), holding(inner, &nth(index), 1)))
            .collect(),
        _ => scalar.clone(),
    }
}

/// The config with more copies of the top-level block around the field than the cloud takes.
fn overfilled(case: &Case, valid: &Value) -> Option<Value> {
    let (name, _) = case.field.split_once('.')?;
    let field = case.kind.schema().field(name)?;
    let most = field.rule.limits.max_items.filter(|most| *most > 1)?;
    let copies = (0..=most).map(|index| {
        let mut element = valid.get(name).first().clone();
        for &key in field.rule.key {
            element.set(key, format!("key{index}"));
        }
        element
    });
    let mut config = valid.clone();
    config.set(name, Value::blocks(copies));
    Some(config)
}
