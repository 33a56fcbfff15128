//! A saved plan.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Deref;

use serde_json::Value;

use super::step::Step;
use super::world::World;

/// What a plan does to one object. An import or a move that changes nothing is `NoOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    NoOp,
    Create,
    Read,
    Update,
    Replace,
    Delete,
    Forget,
}

/// It also works as the [`Step`] that made it, for warnings and requests.
pub struct Plan<'a> {
    world: &'a World,
    config: String,
    file: String,
    step: Step,
    /// Values cost one more CLI run, so they are fetched when a test asks for them.
    json: OnceCell<Value>,
}

impl<'a> Plan<'a> {
    #[track_caller]
    pub(super) fn new(world: &'a World, config: &str, flags: &[&str]) -> Self {
        let file = world.next_plan_file();
        let command = ["plan", "-detailed-exitcode", "-out", &file];
        let step = world.step(config, &[&command, flags].concat());
        assert!(matches!(step.code, Some(0 | 2)), "plan failed\n{step}");
        Plan {
            world,
            config: config.to_owned(),
            file,
            step,
            json: OnceCell::new(),
        }
    }

    /// Whether the CLI says "No changes".
    pub fn is_empty(&self) -> bool {
        self.step.is_success()
    }

    #[track_caller]
    pub fn assert_empty(&self) {
        assert!(self.is_empty(), "the plan is not empty\n{}", self.text());
    }

    #[track_caller]
    pub fn action(&self, address: &str) -> Action {
        if let Some(action) = self.step.actions().get(address) {
            return *action;
        }
        // Looking the address up keeps a typo from passing as "no change".
        if !self.refreshed(address) {
            self.change(address);
        }
        Action::NoOp
    }

    /// The attributes in state, after the refresh.
    #[track_caller]
    pub fn before(&self, address: &str) -> &Value {
        &self.change(address)["before"]
    }

    /// The planned attributes. Unknown ones are left out.
    #[track_caller]
    pub fn after(&self, address: &str) -> &Value {
        &self.change(address)["after"]
    }

    /// Shaped like `after`, with `true` where a value is known only after apply.
    #[track_caller]
    pub fn unknown(&self, address: &str) -> &Value {
        &self.change(address)["after_unknown"]
    }

    /// The paths that force replacement, such as `disk_spec.0.disk_size`, sorted.
    #[track_caller]
    pub fn replace_paths(&self, address: &str) -> Vec<String> {
        let paths = self.change(address)["replace_paths"].as_array();
        let mut paths: Vec<_> = paths.into_iter().flatten().map(dotted).collect();
        paths.sort();
        paths
    }

    /// The `change` object of the plan's JSON.
    #[track_caller]
    pub fn change(&self, address: &str) -> &Value {
        let changes = self.json()["resource_changes"].as_array();
        let mut changes = changes.into_iter().flatten();
        match changes.find(|change| change["address"] == address) {
            Some(change) => &change["change"],
            None => panic!("{address} is not in the plan\n{}", self.text()),
        }
    }

    /// All of `show -json`.
    pub fn json(&self) -> &Value {
        let show = || self.world.run(&["show", "-json", &self.file]);
        self.json.get_or_init(|| show().succeeded().json())
    }

    /// The plan as a person sees it.
    pub fn text(&self) -> String {
        let shown = self.world.run(&["show", &self.file]).succeeded();
        shown.stdout.clone()
    }

    /// The plan file's name in the working folder.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Applies this plan, and checks that the next one is empty.
    #[track_caller]
    pub fn apply(&self) -> Step {
        self.world.settled(&self.config, self.try_apply())
    }

    /// Applies this plan, and checks nothing.
    pub fn try_apply(&self) -> Step {
        self.world.step(&self.config, &["apply", &self.file])
    }

    fn refreshed(&self, address: &str) -> bool {
        let events = self.step.events("refresh_complete");
        let is_ours = |event: &Value| event["hook"]["resource"]["addr"] == address;
        events.iter().any(is_ours)
    }
}

impl Deref for Plan<'_> {
    type Target = Step;

    fn deref(&self) -> &Step {
        &self.step
    }
}

impl Step {
    /// Every address that this plan or apply set out to change.
    pub fn actions(&self) -> BTreeMap<String, Action> {
        let events = self.events("planned_change");
        events
            .iter()
            .map(|event| address_and_action(&event["change"]))
            .filter(|(_, action)| *action != Action::NoOp)
            .collect()
    }
}

fn address_and_action(change: &Value) -> (String, Action) {
    let address = change["resource"]["addr"].as_str().unwrap();
    let action = match change["action"].as_str().unwrap() {
        "noop" | "import" | "move" => Action::NoOp,
        "create" => Action::Create,
        "read" => Action::Read,
        "update" => Action::Update,
        "replace" => Action::Replace,
        "delete" => Action::Delete,
        "remove" => Action::Forget,
        other => panic!("unexpected action {other} for {address}"),
    };
    (address.to_owned(), action)
}

fn dotted(path: &Value) -> String {
    let steps = path.as_array().unwrap().iter().map(|step| match step {
        Value::String(name) => name.clone(),
        index => index.to_string(),
    });
    steps.collect::<Vec<_>>().join(".")
}
