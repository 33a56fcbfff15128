//! A plan that is made with unknown values holds once they are known.

use fastrand::Rng;
use sparkfleet::model::{Block, Nesting, Value};

use super::driver::Driver;
use super::generator::Generator;
use super::{TALLY, for_each_field, rules, test_each_resource};
use crate::harness::Action;
use crate::trials::{self, Kind};

/// The share of a config's values that are hidden, beside the case's own field.
const SHARES_HIDDEN: [f32; 2] = [0.0, 0.15];

test_each_resource!(a_plan_with_unknowns_agrees_with_the_final_one);

fn a_plan_with_unknowns_agrees_with_the_final_one(kind: Kind) {
    let planned = for_each_field(kind, 2, |case| {
        let mut generator = Generator::new(case, "unknowns");
        let mut driver = generator.driver();
        let [a, b] = generator.pair(&driver);
        let mut assert_agreement = |driver: &Driver, config: &Value| {
            let config = &with_single_block(driver.schema(), config, &case.field);
            SHARES_HIDDEN.map(|share| {
                let mut mask = Mask {
                    rng: &mut generator.rng,
                    share,
                };
                let hidden = mask.object(driver.schema(), config, &case.field);
                assert!(hidden.has_unknown());
                assert_plans_agree(driver, &hidden, config)
            })
        };
        assert_agreement(&driver, &a);
        driver.apply(&a).unwrap();
        let planned = [&a, &b].map(|config| assert_agreement(&driver, config));
        // After an update, `disruption` has a value that a plan which turns out empty must keep.
        if driver.apply(&b).is_ok() {
            assert_agreement(&driver, &b);
        }
        planned
    });
    // A planner that replaced at every unknown would never be contradicted.
    let planned = planned.concat().concat();
    let count = |action| planned.iter().filter(|first| **first == action).count();
    let (in_place, refused) = (count(Some(Action::Update)), count(None));
    println!(
        "{TALLY}{kind}: {} changes with unknowns, {in_place} in place, {refused} refused once known",
        planned.len()
    );
    assert!(trials::is_narrowed() || (in_place >= 6 && refused * 4 < planned.len()));
}

/// Such a block is never unknown as a whole, so the config must have it for a value in it to be.
fn with_single_block(schema: &Block, config: &Value, target: &str) -> Value {
    let name = target.split('.').next().unwrap();
    let nested = schema.field(name).unwrap().nested();
    let mut config = config.clone();
    if nested.is_some_and(|nested| nested.nesting == Nesting::Single) && config.get(name).is_null()
    {
        config.set(name, Value::blocks([Value::object()]));
    }
    config
}

/// What the plan with unknowns does, unless the final one is refused.
fn assert_plans_agree(driver: &Driver, hidden: &Value, known: &Value) -> Option<Action> {
    // A refusal is the one thing that may come to light only at apply.
    let last = driver.plan(known).ok()?;
    let story = format!(
        "\nstate  {}\nhidden {hidden:?}\nknown  {known}",
        driver.stored.state
    );
    let first = driver
        .plan(hidden)
        .unwrap_or_else(|refusal| panic!("{refusal}{story}"));
    // The one documented exception: a pool's unknown tags may turn out to be none.
    let lost_its_tags = first.may_stop && known.get("custom_tags").is_empty();
    if first.action == Action::Replace || lost_its_tags {
        return Some(first.action);
    }
    assert_ne!(last.action, Action::Replace, "{story}");
    assert!(
        first.restarts || !last.restarts,
        "the restart was not announced{story}"
    );
    rules::assert_keeps_promise(driver.schema(), &first.planned.state, &last.planned.state);
    Some(first.action)
}

/// Makes parts of a config unknown, in the ways that the CLI can.
struct Mask<'a> {
    rng: &'a mut Rng,
    share: f32,
}

impl Mask<'_> {
    /// Hides `target` or a block around it, even where it is unset: an unknown may turn out null.
    fn object(&mut self, block: &Block, object: &Value, target: &str) -> Value {
        let (name, rest) = target.split_once('.').unwrap_or((target, ""));
        let mut hidden = Value::object();
        for field in block.fields.iter().filter(|field| !field.is_computed()) {
            let (value, is_target) = (object.get(&field.name), field.name == name);
            let is_drawn = !value.is_null() && self.rng.f32() < self.share;
            let value = match field.nested() {
                None if is_target || is_drawn => self.attribute(value),
                None => value.clone(),
                Some(nested) => {
                    let is_dynamic =
                        is_drawn || (is_target && (value.is_null() || self.rng.f32() < 0.1));
                    match nested.nesting {
                        Nesting::Single if is_target => {
                            Value::blocks([self.object(&nested.block, value.first(), rest)])
                        }
                        Nesting::Single => value.clone(),
                        _ if is_dynamic => Value::Unknown,
                        _ => {
                            let rest = if is_target { rest } else { "" };
                            Value::blocks(
                                value
                                    .items()
                                    .iter()
                                    .map(|element| self.object(&nested.block, element, rest)),
                            )
                        }
                    }
                }
            };
            hidden.set(&field.name, value);
        }
        hidden
    }

    /// Hides all of the value, or one of its items.
    fn attribute(&mut self, value: &Value) -> Value {
        let mut hidden = value.clone();
        let keys: Vec<_> = value.entries().map(|(key, _)| key).collect();
        let parts = keys.len() + value.items().len();
        if parts == 0 || self.rng.bool() {
            return Value::Unknown;
        }
        let part = self.rng.usize(..parts);
        match keys.get(part) {
            Some(&key) => hidden.set(key, Value::Unknown),
            None => hidden.items_mut()[part] = Value::Unknown,
        }
        hidden
    }
}
