//! Decides which official configurations share one of ours, and under which alias.

use std::collections::{BTreeMap, BTreeSet};

use super::scope::{Home, Scope, full_name};
use crate::migrate::config::{ProviderRef, Spot};
use crate::migrate::draft::Draft;
use crate::migrate::subjects::Subjects;

/// An official configuration, and the subjects that use it.
#[derive(Clone)]
pub struct Part {
    pub official: ProviderRef,
    pub subjects: Vec<usize>,
}

impl Part {
    /// Whether this run converts any of its subjects.
    pub fn is_new(&self, subjects: &Subjects) -> bool {
        self.subjects.iter().any(|id| !subjects.all[*id].is_ours)
    }

    pub fn may_be_applied(&self, subjects: &Subjects) -> bool {
        let mut own = self.subjects.iter();
        own.any(|id| subjects.all[*id].may_be_applied())
    }
}

/// The clouds whose resources rely on a configuration as it is. `None` is for a type of no known cloud.
pub type InUse = BTreeSet<Option<&'static str>>;

/// By cloud.
pub type Parts = BTreeMap<&'static str, Part>;

/// The need of a resource or a callee for one configuration of our provider.
pub struct Demand {
    pub spot: Spot,
    pub parts: Parts,
    /// The alias that it must have, since the files already name it.
    pub pinned: Option<Option<String>>,
    pub in_use: InUse,
}

impl Demand {
    pub fn new(spot: Spot) -> Self {
        Self {
            spot,
            parts: Parts::new(),
            pinned: None,
            in_use: InUse::new(),
        }
    }

    fn homes(&self, scope: &Scope) -> impl Iterator<Item = Home> {
        self.parts.values().map(|part| scope.home(&part.official))
    }

    /// The official aliases if they are free, and else names that say more.
    fn names(&self) -> impl Iterator<Item = Option<String>> {
        let officials = || self.parts.values().map(|part| &part.official);
        let mut aliases: Vec<_> = officials().filter_map(|it| it.alias.clone()).collect();
        aliases.dedup();
        let short = (!aliases.is_empty()).then(|| aliases.join("_"));
        let long = officials().map(full_name).collect::<Vec<_>>().join("_");
        let first = [short, Some(long.clone())].into_iter();
        first.chain((2..).map(move |number| Some(format!("{long}_{number}"))))
    }
}

/// One configuration of our provider, as one module names it.
pub struct Slot {
    pub alias: Option<String>,
    pub home: Home,
    pub parts: Parts,
    pub in_use: InUse,
}

impl Slot {
    pub fn subjects(&self) -> Vec<usize> {
        subjects_of(&self.parts)
    }
}

fn subjects_of(parts: &Parts) -> Vec<usize> {
    let parts = parts.values();
    parts.flat_map(|part| part.subjects.clone()).collect()
}

/// Who asked, the alias that it gets, and for which subjects.
pub type Granted<A> = (A, Option<String>, Vec<usize>);

pub fn assign<A>(
    draft: &mut Draft,
    scope: &Scope,
    mut demands: Vec<(A, Demand)>,
) -> (Vec<Slot>, Vec<Granted<A>>) {
    // The first come keep their names: `google` before `google-beta`, and one alias before a pair.
    demands.sort_by_cached_key(|(_, demand)| {
        let mut parts = demand.parts.iter();
        let is_variant = parts.any(|(cloud, it)| scope.is_variant(cloud, &it.official));
        let home = demand.homes(scope).max();
        (
            demand.pinned.is_none(),
            home,
            is_variant,
            demand.parts.len(),
        )
    });
    let mut slots: BTreeMap<Option<String>, Slot> = BTreeMap::new();
    let mut granted = Vec::new();
    for (asker, demand) in demands {
        let subjects = subjects_of(&demand.parts);
        let alias = match choose(scope, &slots, &demand) {
            Ok(alias) => alias,
            Err(text) => {
                draft.hold_back(&subjects, demand.spot, text);
                continue;
            }
        };
        let home = home_of(scope, &alias, &demand);
        let slot = slots.entry(alias.clone()).or_insert_with(|| Slot {
            alias: alias.clone(),
            home,
            parts: Parts::new(),
            in_use: InUse::new(),
        });
        slot.in_use.extend(demand.in_use);
        if scope.our_block(alias.as_deref()).is_none() {
            slot.home = slot.home.max(home);
        }
        for (cloud, part) in demand.parts {
            match slot.parts.get_mut(cloud) {
                Some(shared) => shared.subjects.extend(part.subjects),
                None => _ = slot.parts.insert(cloud, part),
            }
        }
        granted.push((asker, alias, subjects));
    }
    for part in slots.values_mut().flat_map(|slot| slot.parts.values_mut()) {
        part.subjects.sort_unstable();
        part.subjects.dedup();
    }
    (slots.into_values().collect(), granted)
}

/// A block of ours that is there already has the last word.
fn home_of(scope: &Scope, alias: &Option<String>, demand: &Demand) -> Home {
    let ours = scope.module.ours(alias.as_deref());
    let wanted = demand.homes(scope).max();
    let wanted = wanted.filter(|_| scope.block(&ours).is_none());
    wanted.unwrap_or_else(|| scope.home(&ours))
}

/// The alias for a demand, or why it can have none.
fn choose(
    scope: &Scope,
    slots: &BTreeMap<Option<String>, Slot>,
    demand: &Demand,
) -> Result<Option<String>, String> {
    let is_passed = |home: Home| home == Home::Passed;
    if demand.homes(scope).any(is_passed) && !demand.homes(scope).all(is_passed) {
        return Err(
            "This module needs one provider that is declared here, and one that is passed \
                    in. Move the provider block to the root module, and run this again."
                .to_owned(),
        );
    }
    let fits = |alias: &Option<String>| {
        let slot = slots.get(alias);
        let home = slot.map_or_else(|| home_of(scope, alias, demand), |slot| slot.home);
        let is_home = |wanted: Home| match demand.pinned {
            Some(_) => is_passed(wanted) == is_passed(home),
            None => wanted == home,
        };
        demand.homes(scope).max().is_none_or(is_home)
            && demand.parts.iter().all(|(cloud, part)| {
                let other = slot.and_then(|slot| slot.parts.get(cloud));
                let mut users = slot
                    .map(|slot| &slot.in_use)
                    .into_iter()
                    .chain([&demand.in_use]);
                let moves_others = users.any(|clouds| clouds.contains(&Some(*cloud)))
                    && scope.would_change(alias.as_deref(), cloud, &part.official);
                other.is_none_or(|it| scope.are_alike(cloud, &it.official, &part.official))
                    && !moves_others
                    && !scope.is_taken(alias.as_deref(), cloud, &part.official)
            })
    };
    match &demand.pinned {
        Some(alias) if fits(alias) => Ok(alias.clone()),
        Some(alias) => Err(format!(
            "This already uses {}, which stands for another official configuration. Pass it a \
             provider \"sparkfleet\" block of its own, and run this again.",
            scope.module.ours(alias.as_deref())
        )),
        None => Ok(demand.names().find(fits).flatten()),
    }
}
