//! What the CLI demands of a plan, and of whatever follows a plan.

use sparkfleet::model::{Block, Field, Nesting, Origin, Value};

#[track_caller]
pub fn assert_valid_plan(block: &Block, prior: &Value, config: &Value, planned: &Value) {
    for field in &block.fields {
        let [prior, config, planned] =
            [prior, config, planned].map(|object| object.get(&field.name));
        assert!(
            is_valid(field, prior, config, planned),
            "{} is planned as {planned:?}\nconfig {config:?}\nprior  {prior:?}",
            field.name
        );
        let Some(nested) = field
            .nested()
            .filter(|nested| nested.nesting != Nesting::Set)
        else {
            continue;
        };
        for (index, (config, planned)) in config.items().iter().zip(planned.items()).enumerate() {
            let prior = prior.items().get(index).unwrap_or(Value::NULL);
            assert_valid_plan(&nested.block, prior, config, planned);
        }
    }
}

fn is_valid(field: &Field, prior: &Value, config: &Value, planned: &Value) -> bool {
    match field.nested() {
        _ if field.rule.origin == Origin::WriteOnly => planned.is_null(),
        _ if config.is_null() => planned.is_null() || field.is_filled_in(),
        _ if config.is_unknown() => planned.is_unknown(),
        None => planned == config || (planned == prior && !prior.is_null()),
        Some(nested) if nested.nesting == Nesting::Set => !planned.is_unknown(),
        Some(_) => planned.items().len() == config.items().len(),
    }
}

/// Whatever was known in `promised` must be the same in `later`.
#[track_caller]
pub fn assert_keeps_promise(block: &Block, promised: &Value, later: &Value) {
    if let Some(name) = broken_field(block, promised, later) {
        panic!("{name} departs from the plan\nplanned {promised:?}\nlater   {later:?}");
    }
}

fn broken_field(block: &Block, promised: &Value, later: &Value) -> Option<String> {
    block.fields.iter().find_map(|field| {
        let (promised, later) = (promised.get(&field.name), later.get(&field.name));
        let broken = |holds: bool| (!holds).then(|| field.name.to_string());
        match field.nested() {
            _ if promised.is_unknown() => None,
            None if field.rule.set => broken(sets_agree(promised, later, covers)),
            None => broken(covers(promised, later)),
            Some(nested) if nested.nesting == Nesting::Set => {
                let covers = |ours: &Value, theirs: &Value| {
                    broken_field(&nested.block, ours, theirs).is_none()
                };
                broken(sets_agree(promised, later, covers))
            }
            Some(nested) => broken(promised.items().len() == later.items().len()).or_else(|| {
                let mut pairs = promised.items().iter().zip(later.items());
                let inner =
                    pairs.find_map(|(ours, theirs)| broken_field(&nested.block, ours, theirs))?;
                Some(format!("{}.{inner}", field.name))
            }),
        }
    })
}

fn covers(promised: &Value, later: &Value) -> bool {
    match (promised, later) {
        (Value::Unknown, _) => true,
        (Value::List(ours), Value::List(theirs)) => {
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .all(|(ours, theirs)| covers(ours, theirs))
        }
        (Value::Map(ours), Value::Map(theirs)) => {
            let mut pairs = ours.values().zip(theirs.values());
            ours.keys().eq(theirs.keys()) && pairs.all(|(ours, theirs)| covers(ours, theirs))
        }
        _ => promised == later,
    }
}

/// Elements may merge once they are known, but none may appear or vanish.
fn sets_agree(promised: &Value, later: &Value, covers: impl Fn(&Value, &Value) -> bool) -> bool {
    let (ours, theirs) = (promised.items(), later.items());
    promised.is_null() == later.is_null()
        && ours
            .iter()
            .all(|ours| theirs.iter().any(|theirs| covers(ours, theirs)))
        && theirs
            .iter()
            .all(|theirs| ours.iter().any(|ours| covers(ours, theirs)))
}
