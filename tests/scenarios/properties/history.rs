//! What a config gives does not depend on what was applied before it.

use heck::ToSnakeCase;
use serde_json::Value as Json;
use sparkfleet::model::{Block, Field, Path, Unset, Value};

use super::generator::Generator;
use super::{Case, TALLY, for_each_field, test_each_resource};
use crate::harness::Action;
use crate::trials::{self, Kind, assert_same};

/// EMR fixes these for the life of the cluster.
const FIXED_IN_A_FLEET: [&str; 2] = ["name", "launch_specifications"];

test_each_resource!(a_then_b_leaves_what_b_alone_does);

fn a_then_b_leaves_what_b_alone_does(kind: Kind) {
    let compared = for_each_field(kind, 0, compare);
    let in_place = compared
        .iter()
        .filter(|action| **action == Some(Action::Update))
        .count();
    let left_out = compared.iter().filter(|action| action.is_none()).count();
    println!(
        "{TALLY}{kind}: {} pairs, {in_place} in place, {left_out} not comparable",
        compared.len()
    );
    assert!(trials::is_narrowed() || (in_place >= 3 && left_out * 3 < compared.len()));
}

/// What the plan from A to B did, unless there was nothing to compare.
fn compare(case: &Case) -> Option<Action> {
    let mut generator = Generator::new(case, "history");
    let mut both = generator.driver();
    let [a, b] = generator.pair(&both);
    both.apply(&a).unwrap();
    both.sandbox.clear_log();
    let plan = match both.apply(&b) {
        Err(refusal) if is_beyond_emr(&refusal, &a, &b) => return None,
        plan => plan.unwrap(),
    };

    let mut alone = generator.driver();
    let equivalent = match plan.action {
        Action::Replace => b.clone(),
        _ => with_what_stays(Lasting::of(case.kind, &b), alone.schema(), &a, &b),
    };
    if !alone.accepts(&equivalent) {
        return None;
    }
    alone.apply(&equivalent).unwrap();
    let defaults = defaults(alone.schema(), "");
    let [found, expected] =
        [&both, &alone].map(|driver| meaning(case.kind.settings(&driver.sandbox), "", &defaults));
    assert_same(
        &found,
        &expected,
        format!("after {:?}\nA {a}\nB {b}", plan.action),
    );
    Some(plan.action)
}

/// A plan refuses to change what is fixed, and an apply reports that gp2 volumes did not become gp3.
fn is_beyond_emr(refusal: &str, a: &Value, b: &Value) -> bool {
    let types = |config: &Value| {
        let fleet = config.get("core_instance_fleet").first().or(config);
        fleet.get("instance_type_configs").items().to_vec()
    };
    let has_gp3 = |config: &Value| config.to_string().contains("gp3");
    // Volumes that are not written are gp2.
    let had_gp2 = |config: &Value| config.to_string().contains("gp2") || !has_gp3(config);
    let moves_to_gp3 = types(b).iter().filter(|new| has_gp3(new)).any(|new| {
        let is_namesake = |old: &&Value| old.get("instance_type") == new.get("instance_type");
        types(a).iter().filter(is_namesake).any(had_gp2)
    });
    refusal.starts_with("EMR cannot change the ")
        || (refusal.contains("the cloud ignored the change") && moves_to_gp3)
}

/// B, with the documented exceptions: the settings of A that outlast their removal.
fn with_what_stays(lasting: Lasting, block: &Block, a: &Value, b: &Value) -> Value {
    let mut kept = b.or(&Value::object()).clone();
    for field in &block.fields {
        let (before, after) = (a.get(&field.name), b.get(&field.name));
        match field.nested() {
            _ if lasting.idle_bid == Some(field.name.as_str()) => {
                kept.set(&field.name, before.clone())
            }
            Some(nested) if before.is_null() && !after.is_null() && lasting.idle_bid.is_some() => {
                let element = |after| with_what_stays(lasting, &nested.block, Value::NULL, after);
                kept.set(
                    &field.name,
                    Value::blocks(after.items().iter().map(element)),
                );
            }
            _ if before.is_null() => {}
            _ if lasting.stays(field, after) => kept.set(&field.name, before.clone()),
            Some(nested) if field.name == "master_instance_fleet" && !after.is_null() => {
                let master = with_what_stays(lasting, &nested.block, before.first(), after.first());
                let master = with_volumes_that_stay(lasting, &nested.block, before.first(), master);
                kept.set(&field.name, Value::blocks([master]));
            }
            Some(nested)
                if nested.repeats()
                    && (may_move(field) || before.items().len() != after.items().len()) => {}
            Some(nested) => {
                let element = |(index, before)| {
                    with_what_stays(
                        lasting,
                        &nested.block,
                        before,
                        after.items().get(index).unwrap_or(Value::NULL),
                    )
                };
                let elements = Value::blocks(before.items().iter().enumerate().map(element));
                if !after.is_null() || !elements.first().is_empty() {
                    kept.set(&field.name, elements);
                }
            }
            None => {}
        }
    }
    kept
}

/// To take its volumes from a master would be to replace the cluster.
fn with_volumes_that_stay(lasting: Lasting, fleet: &Block, a: &Value, mut b: Value) -> Value {
    const TYPES: &str = "instance_type_configs";
    const VOLUMES: &str = "ebs_configuration";
    let block = [TYPES, VOLUMES].iter().fold(fleet, |outer, name| {
        &outer.field(name).unwrap().nested().unwrap().block
    });
    let lasting = Lasting {
        keeps_all: true,
        ..lasting
    };
    for after in b.get_mut(TYPES).unwrap().items_mut() {
        let is_namesake = |old: &&Value| old.get("instance_type") == after.get("instance_type");
        let before = a.get(TYPES).items().iter().find(is_namesake);
        if let Some(before) = before.map(|it| it.get(VOLUMES)).filter(|it| !it.is_null()) {
            let kept = with_what_stays(lasting, block, before.first(), after.get(VOLUMES).first());
            after.set(VOLUMES, Value::blocks([kept]));
        }
    }
    b
}

/// Dataproc's tiers of machine types have no order, but a pair of configs keeps them in place.
fn may_move(field: &Field) -> bool {
    field.rule.unordered && field.name != "instance_selection_list"
}

#[derive(Clone, Copy)]
struct Lasting {
    kind: Kind,
    is_autoscaled: bool,
    keeps_all: bool,
    /// The bid of a pool that buys on demand. It has no effect, so a change is not sent.
    idle_bid: Option<&'static str>,
}

impl Lasting {
    fn of(kind: Kind, config: &Value) -> Self {
        let policy = Path::from("cluster_config.autoscaling_config.policy_uri").value_in(config);
        let market = |cloud: &str| config.get(cloud).first().get("availability").as_str();
        let idle_bid = match (market("aws_attributes"), market("azure_attributes")) {
            (Some("ON_DEMAND"), _) => Some("spot_bid_price_percent"),
            (_, None | Some("ON_DEMAND_AZURE")) => Some("spot_bid_max_price"),
            _ => None,
        };
        Self {
            kind,
            keeps_all: false,
            idle_bid: idle_bid.filter(|_| kind == Kind::Pool),
            is_autoscaled: !policy.is_empty() && policy.as_str() != Some(""),
        }
    }

    /// Whether the field's earlier value stands when a config gives it this one.
    fn stays(self, field: &Field, written: &Value) -> bool {
        let name = field.name.as_str();
        let lasts = field.rule.unset == Unset::ServerChooses
            || self.keeps_all
            || (self.kind == Kind::EmrCluster && name.ends_with("password_wo"))
            || (self.kind == Kind::Fleet && FIXED_IN_A_FLEET.contains(&name))
            || (self.is_autoscaled && name == "num_instances");
        let is_any_zone =
            self.kind == Kind::Pool && name == "zone_id" && written.as_str() == Some("auto");
        is_any_zone || (lasts && field.unless_blank(written).is_empty())
    }
}

/// The value that leaving a field out amounts to.
struct Implied {
    block: String,
    name: String,
    value: Value,
}

fn defaults(block: &Block, block_name: &str) -> Vec<Implied> {
    let of = |field: &Field| match field.nested() {
        Some(nested) => defaults(&nested.block, &field.name),
        None => vec![Implied {
            block: block_name.into(),
            name: field.name.to_string(),
            value: field.implied().clone(),
        }],
    };
    block.fields.iter().flat_map(of).collect()
}

/// Goes by the name alone only where the API names the block differently.
fn is_default(defaults: &[Implied], block: &str, name: &str, value: &Value) -> bool {
    let mut namesakes = defaults.iter().filter(|implied| implied.name == name);
    match namesakes.clone().find(|implied| implied.block == block) {
        Some(own) => own.value == *value,
        None => namesakes.any(|implied| implied.value == *value),
    }
}

/// Leaves out the members that an API takes as absent: empty ones, and defaults.
fn meaning(json: Json, block: &str, defaults: &[Implied]) -> Json {
    match json {
        Json::Array(items) => items
            .into_iter()
            .map(|item| meaning(item, block, defaults))
            .collect(),
        Json::Object(members) => members
            .into_iter()
            .filter_map(|(name, member)| {
                let name = name.to_snake_case();
                let member = meaning(member, &name, defaults);
                let value = Value::from(&member);
                let is_absent = value.is_empty() || is_default(defaults, block, &name, &value);
                (!is_absent).then_some((name, member))
            })
            .collect(),
        scalar => scalar,
    }
}
