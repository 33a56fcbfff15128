//! The planner on a toy resource: config, state and live value in; cost and planned value out.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::{
    Existing, LiveValue, Model, Plan, PlanDraft, Provenance, ReconcileOptions, plan, reconcile,
};
use crate::engine::{Disruption, Live, Notes};
use crate::model::Cost::{self, InPlace, Replace, Restart, StateOnly};
use crate::model::{Block, Node, Secret, Value, json::from_state, rule};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Toy {
    #[schemars(transform = rule().computed())]
    id: Option<String>,
    #[schemars(transform = rule().computed().volatile())]
    status: Option<String>,
    plain: Option<String>,
    #[schemars(transform = rule().default_to("low"))]
    defaulted: Option<String>,
    #[schemars(transform = rule().cloud_default("low"))]
    cloud_default: Option<String>,
    #[schemars(transform = rule().server_chooses().cost(Replace))]
    chosen: Option<String>,
    #[schemars(transform = rule().cloud_derives())]
    cloud_derives: Option<String>,
    #[schemars(transform = rule().unset_as(""))]
    blank: Option<String>,
    #[schemars(transform = rule().same_text(str::eq_ignore_ascii_case).cost(Restart))]
    spelled: Option<String>,
    #[schemars(transform = rule().provider_only())]
    local: Option<String>,
    #[schemars(transform = rule().set())]
    members: Option<Vec<String>>,
    ordered: Option<Vec<String>>,
    #[schemars(transform = rule().others_add())]
    labels: Option<BTreeMap<String, String>>,
    #[schemars(transform = rule().set().others_add())]
    plugin: Vec<Plugin>,
    group: Option<Group>,
    login: Option<Login>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Plugin {
    name: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Group {
    size: Option<i64>,
    #[schemars(transform = rule().unreadable().cost(Replace))]
    shape: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Login {
    user: String,
    password: Option<Secret>,
}

/// In a table, stands for a value that is not known until apply.
const UNKNOWN: &str = "?";

fn tree(json: &Json) -> Value {
    let block = Block::of::<Toy>();
    let mut members = json.as_object().unwrap().clone();
    members.retain(|_, member| member != UNKNOWN);
    let mut value = from_state(block, &members.into()).unwrap();
    for field in block
        .fields
        .iter()
        .filter(|field| json[field.name.as_str()] == UNKNOWN)
    {
        value.set(&field.name, Value::Unknown);
    }
    value
}

/// The toy always has these.
fn existing(json: &Json) -> Value {
    let mut value = tree(json);
    for (name, usual) in [("id", "t1"), ("status", "up"), ("defaulted", "low")] {
        if value.get(name).is_null() {
            value.set(name, usual);
        }
    }
    value
}

fn planned_after(
    provenance: Provenance,
    [config, state, live]: [Json; 3],
    modify_plan: &dyn Fn(&mut PlanDraft),
) -> Plan {
    let model = Model {
        cost: InPlace,
        ..Model::plain(Block::of::<Toy>())
    };
    let stored = Existing {
        state: &existing(&state),
        live: &LiveValue::new(existing(&live)),
        provenance,
        notes: &Notes::default(),
    };
    plan(model, &tree(&config), Some(stored), modify_plan)
}

/// Each row is the field's config, state and live value, then its cost and its planned value.
#[track_caller]
fn assert_rows(field: &str, rows: &[(Json, Cost, Json)]) {
    let fields = &Block::of::<Toy>().fields;
    assert!(fields.iter().any(|known| known.name == field), "{field}");
    for (values, cost, expected) in rows {
        let objects = [0, 1, 2].map(|index| json!({field: values[index]}));
        let plan = planned_after(Provenance::Applied, objects, &|_| {});
        assert_eq!(plan.changes.cost(), *cost, "{field} {values}");
        let expected = tree(&json!({field: expected}));
        assert_eq!(
            plan.state.get(field),
            expected.get(field),
            "{field} {values}"
        );
        assert_eq!(
            plan.replace.is_empty(),
            *cost != Replace,
            "{field} {values}"
        );
    }
}

#[test]
fn a_plain_setting_is_added_changed_and_removed() {
    assert_rows(
        "plain",
        &[
            (json!(["a", "a", "a"]), StateOnly, json!("a")),
            (json!(["a", null, null]), InPlace, json!("a")),
            (json!(["b", "a", "a"]), InPlace, json!("b")),
            (json!([null, "a", "a"]), InPlace, json!(null)),
            (json!(["a", null, "a"]), StateOnly, json!("a")),
        ],
    );
}

#[test]
fn removing_a_setting_with_a_default_restores_it() {
    assert_rows(
        "defaulted",
        &[
            (json!([null, "low", "low"]), StateOnly, json!("low")),
            (json!([null, "high", "high"]), InPlace, json!("low")),
        ],
    );
    assert_rows(
        "cloud_default",
        &[
            (json!([null, "low", "low"]), StateOnly, json!(null)),
            (json!(["low", null, null]), StateOnly, json!("low")),
            (json!([null, "high", "high"]), InPlace, json!(null)),
        ],
    );
}

#[test]
fn removing_a_chosen_value_keeps_it_and_removing_a_derived_one_resets_it() {
    assert_rows(
        "chosen",
        &[
            (json!([null, "a", "a"]), StateOnly, json!("a")),
            (json!(["b", "a", "a"]), Replace, json!("b")),
        ],
    );
    assert_rows(
        "cloud_derives",
        &[
            (json!([null, "a", null]), StateOnly, json!("a")),
            (json!([null, "a", "a"]), InPlace, json!(UNKNOWN)),
        ],
    );
}

#[test]
fn blanks_spellings_and_local_settings_send_nothing() {
    assert_rows(
        "blank",
        &[
            (json!(["", null, null]), StateOnly, json!("")),
            (json!(["", "a", "a"]), InPlace, json!("")),
        ],
    );
    assert_rows(
        "spelled",
        &[
            (json!(["ABC", "abc", "abc"]), StateOnly, json!("abc")),
            (json!(["ABD", "abc", "abc"]), Restart, json!("ABD")),
        ],
    );
    assert_rows("local", &[(json!(["b", "a", null]), StateOnly, json!("b"))]);
}

#[test]
fn an_unknown_costs_the_most_that_it_could() {
    let unknown = |held: Json, cost| [(json!([UNKNOWN, held, held]), cost, json!(UNKNOWN))];
    assert_rows("plain", &unknown(json!("a"), InPlace));
    assert_rows("chosen", &unknown(json!("a"), Replace));
    assert_rows("group", &unknown(json!([{"size": 1}]), Replace));
    assert_rows("local", &unknown(json!("a"), StateOnly));
}

#[test]
fn order_counts_in_a_list_and_not_in_a_set() {
    let values = json!([["a", "b"], null, ["b", "a"]]);
    assert_rows(
        "members",
        &[
            (values.clone(), StateOnly, json!(["a", "b"])),
            (
                json!([["a"], ["a", "b"], ["a", "b"]]),
                InPlace,
                json!(["a"]),
            ),
        ],
    );
    assert_rows("ordered", &[(values, InPlace, json!(["a", "b"]))]);
}

#[test]
fn only_our_own_shared_entries_are_compared() {
    let (ours, both) = (json!({"a": "1"}), json!({"a": "1", "b": "2"}));
    assert_rows(
        "labels",
        &[
            (json!([ours, null, both]), StateOnly, ours.clone()),
            (json!([ours, both, both]), InPlace, ours.clone()),
            (json!([both, ours, ours]), InPlace, both.clone()),
        ],
    );
    let (ours, both) = (
        json!([{"name": "a"}]),
        json!([{"name": "a"}, {"name": "b"}]),
    );
    assert_rows(
        "plugin",
        &[
            (json!([ours, null, both]), StateOnly, ours.clone()),
            (json!([ours, both, both]), InPlace, ours.clone()),
            (json!([both, ours, ours]), InPlace, both.clone()),
        ],
    );
}

#[test]
fn an_import_brings_shared_entries_and_never_removes_one() {
    let live = json!({"labels": {"a": "1", "b": "2"}, "plugin": [{"name": "p"}]});
    let showing = ReconcileOptions {
        shared_entries: true,
        ..ReconcileOptions::default()
    };
    let state = reconcile(
        Block::of::<Toy>(),
        &Value::object(),
        &LiveValue::new(existing(&live)),
        showing,
    );
    assert_eq!(state, existing(&live));

    let after = |provenance, config| {
        planned_after(provenance, [config, live.clone(), live.clone()], &|_| {})
    };
    let fewer = json!({"labels": {"a": "1"}});
    let plan = after(Provenance::Import, fewer.clone());
    assert_eq!(plan.changes.cost(), StateOnly);
    assert!(
        plan.diagnostics.0[0]
            .detail
            .contains(r#"labels["b"], plugin p."#)
    );
    for claimed in [
        Provenance::Applied,
        Provenance::Takeover,
        Provenance::Adopted,
    ] {
        assert_eq!(after(claimed, fewer.clone()).changes.cost(), InPlace);
    }
    // Until an apply, a removal could not be told from a config that never had the entry.
    assert!(after(Provenance::Import, live.clone()).needs_apply);
}

#[test]
fn an_unreadable_value_is_trusted_once_and_not_beside_a_change_to_its_block() {
    let held = json!({"group": [{"size": 1}]});
    let after = |provenance, size| {
        let config = json!({"plain": "new", "group": [{"size": size, "shape": "tall"}]});
        let plan = planned_after(provenance, [config, held.clone(), held.clone()], &|_| {});
        (plan.changes.cost(), plan.diagnostics.0.len())
    };
    assert_eq!(after(Provenance::Import, 1), (InPlace, 1));
    assert_eq!(after(Provenance::Import, 2), (Replace, 0));
    assert_eq!(after(Provenance::Applied, 1), (Replace, 0));
}

#[test]
fn an_adoption_is_ended_only_where_something_could_be_trusted() {
    let is_update = |provenance, object: Json, modify_plan: &dyn Fn(&mut PlanDraft)| {
        let plan = planned_after(provenance, [0; 3].map(|_| object.clone()), modify_plan);
        assert_eq!(plan.changes.cost(), StateOnly);
        assert_eq!(plan.state.get("id").as_str(), Some("t1"));
        plan.needs_apply
    };
    let (plain, login) = (json!({"plain": "a"}), json!({"login": [{"user": "etl"}]}));
    assert!(!is_update(Provenance::Import, plain.clone(), &|_| {}));
    assert!(is_update(Provenance::Import, login.clone(), &|_| {}));
    assert!(!is_update(Provenance::Applied, login, &|_| {}));
    assert!(is_update(Provenance::Takeover, plain.clone(), &|plan| plan
        .end_adoption()));
    assert!(!is_update(Provenance::Applied, plain, &|plan| plan.end_adoption()));
}

#[test]
fn a_replacement_names_what_no_diff_shows() {
    let config = json!({"chosen": "new", "labels": {"ours": "1"}});
    let state = json!({"chosen": "old", "labels": {"ours": "1"}, "blank": "shown"});
    let live = json!({
        "chosen": "old",
        "labels": {"ours": "1", "theirs": "2"},
        "plugin": [{"name": "https://example.com/p?signature=1"}],
        "blank": "shown",
        "cloud_default": "low",
        "group": [{"size": 3}],
    });
    let plan = planned_after(Provenance::Applied, [config, state, live], &|_| {});
    assert_eq!(
        plan.losses,
        [
            r#"labels["theirs"]"#,
            "plugin https://example.com/p",
            "group.size"
        ]
    );
}

/// The message with which `run` panics.
#[cfg(debug_assertions)]
fn panic_of(run: impl FnOnce()) -> Option<String> {
    let payload = catch_unwind(AssertUnwindSafe(run)).err()?;
    Some(*payload.downcast().unwrap())
}

#[test]
#[cfg(debug_assertions)]
fn a_misspelt_path_fails_wherever_a_field_is_named() {
    fn read(live: impl FnOnce(Live<Toy>) -> Live<Toy>) {
        let toy = crate::model::from_value(&Value::object()).unwrap();
        live(Live::new(toy)).into_values().unwrap();
    }
    let uses: [fn(&mut PlanDraft, &'static str); 13] = [
        |plan, path| _ = plan.config.at(path),
        |plan, path| _ = plan.live.values_at(path),
        |plan, path| _ = plan.changes.affects(path),
        |plan, path| plan.changes.set_cost(path, Restart),
        |plan, path| plan.changes.add(path, InPlace),
        |plan, path| plan.disruptions.will(Disruption::Shrink, path, ""),
        |plan, path| plan.disruptions.may(Disruption::Shrink, path, ""),
        |plan, path| plan.plan_unknown(path),
        |plan, path| plan.keep_spelling(path),
        |plan, path| plan.keep_set_as_stored(path),
        |plan, path| _ = plan.take_on_trust(path, ""),
        |_, path| read(|live| live.ignoring_drift(path)),
        |_, path| read(|live| live.leaving_out(path)),
    ];
    for (index, name_it) in uses.into_iter().enumerate() {
        let outcome = |path| {
            let objects = [0; 3].map(|_| json!({}));
            panic_of(|| {
                _ = planned_after(Provenance::Applied, objects, &|plan| name_it(plan, path))
            })
        };
        assert_eq!(outcome("group.size"), None, "use {index}");
        for path in ["group.sise", "grope.size", "size", "plain.size"] {
            let expected = format!("the schema has no field {path}");
            assert_eq!(outcome(path), Some(expected), "use {index}");
        }
    }
}

#[test]
#[cfg(debug_assertions)]
fn a_path_cannot_pick_one_element_of_a_repeated_block() {
    let value = tree(&json!({"plugin": [{"name": "a"}, {"name": "b"}]}));
    let toy = Node::of::<Toy>(&value);
    let refusals = [
        panic_of(|| _ = toy.at("plugin.name")),
        panic_of(|| _ = toy.at("plugin").at("name")),
    ];
    for refusal in refusals {
        assert!(
            refusal
                .unwrap()
                .ends_with("passes through a repeated block")
        );
    }
    let names = toy
        .at("plugin")
        .items()
        .map(|plugin| plugin.at("name").value);
    assert_eq!(names.collect::<Vec<_>>(), toy.values_at("plugin.name"));
    assert_eq!(toy.values_at("plugin.name"), [&"a".into(), &"b".into()]);
    assert!(toy.lookup("from.outside").is_unset());
}
