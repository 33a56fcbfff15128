//! What only a launch sets and EMR never shows: `additional_info` and the Kerberos logins.
//!
//! State lacks one that is write-only, or that was under `ignore_changes` at an import. So a note
//! says which of them the cluster has.

use serde::{Deserialize, Serialize};

use super::paths::PASSWORDS;
use super::spec::Cluster;
use crate::engine::{Note, Notes, Op, PlanDraft, Result};
use crate::model::{Cost, Node, to_value};

const OTHERS: [&str; 2] = ["additional_info", "kerberos_attributes.ad_domain_join_user"];
const TRUSTED: &str = "The cluster has a value for this, which EMR does not show. So this one is \
    recorded and not sent. To launch a cluster with it, apply with -replace.";

/// The names of the fields. A password goes by its plain form.
#[derive(Serialize, Deserialize)]
struct Given(Vec<String>);

impl Note for Given {
    const KEY: &'static str = "given_at_launch";
}

impl Given {
    fn in_any(clusters: &[&Node]) -> Self {
        let is_set = |field: &str| clusters.iter().any(|it| it.at(field).is_set());
        let others = OTHERS.into_iter().filter(|it| is_set(it)).map(String::from);
        let passwords = passwords().filter(|it| is_set(it) || is_set(&format!("{it}_wo")));
        Self(others.chain(passwords).collect())
    }

    fn has(&self, field: &str) -> bool {
        self.0.iter().any(|it| it == field)
    }
}

fn passwords() -> impl Iterator<Item = String> {
    PASSWORDS
        .iter()
        .map(|name| format!("kerberos_attributes.{name}"))
}

/// A create that a later run finishes may have lost its write-only values, so the first note stands.
pub fn note_launch(op: &Op, spec: &Cluster) -> Result<()> {
    if op.recall::<Given>()?.is_none() {
        let written = to_value(spec)?;
        op.remember(&Given::in_any(&[&Node::of::<Cluster>(&written)]));
    }
    Ok(())
}

pub fn note_adoption(written: &Node, state: &Node, notes: &mut Notes) {
    notes.set(&Given::in_any(&[written, state]));
}

/// A value that enters state, or moves to its write-only form, is taken to be the cluster's.
pub fn modify_plan(plan: &mut PlanDraft) {
    let given = plan.notes.get::<Given>().ok().flatten();
    let was_given = |field: &str| given.as_ref().is_some_and(|it| it.has(field));
    for field in OTHERS.into_iter().filter(|it| was_given(it)) {
        trust_if_new(plan, field);
    }
    for plain in passwords() {
        let (write_only, version) = (format!("{plain}_wo"), format!("{plain}_wo_version"));
        // Every Kerberos cluster has the first.
        let has_one = was_given(&plain) || plain.ends_with(PASSWORDS[0]);
        if has_one {
            trust_if_new(plan, &plain);
        }
        if !plan.config.at(&write_only).is_unset() {
            plan.changes.set_own_cost(&plain, Cost::StateOnly);
            if given.is_some() && !has_one && plan.prior.at(&plain).is_unset() {
                plan.changes.add(&write_only, Cost::Replace);
            }
        }
        if plan.prior.at(&version).is_unset() || plan.config.at(&version).is_unset() {
            plan.changes.set_own_cost(&version, Cost::StateOnly);
        }
    }
}

fn trust_if_new(plan: &mut PlanDraft, field: &str) {
    if plan.prior.at(field).is_unset() && plan.changes.iter().any(|it| it.path.is(field)) {
        plan.changes.set_own_cost(field, Cost::StateOnly);
        plan.diagnostics.warn_at(&plan.config.at(field), TRUSTED);
    }
}
