//! The cluster's application settings, after its launch.
//!
//! The launch list never changes. Each group, and each type of a fleet, can lay properties over it,
//! and can remove none. So a read merges, and a write sends what differs from the launch.

use serde::{Deserialize, Serialize};

use super::api::Description;
use super::group_settings::GroupSettings;
use super::nodes::Nodes;
use super::paths::{CORE_FLEET, MASTER_FLEET, has_three_masters};
use super::release::{RECONFIGURATION, RECONFIGURATION_OF_THREE_MASTERS, Release};
use super::settings_source::{ANY_SOURCE, INLINE, Source};
use super::spec::{Cluster, ClusterFleet};
use crate::emr::capacity::RESTART_EFFECT;
use crate::emr::capacity::app_settings::{AppSettings, MASK, Property};
use crate::emr::capacity::instance_type::InstanceType;
use crate::emr::capacity::unconfirmed::Unconfirmed;
use crate::engine::{Disruption, Error, Note, Op, PlanDraft, Proposal, Result};
use crate::model::{Cost, Node, from_value};

const FIELDS: [&str; 2] = [INLINE, ANY_SOURCE];
const OF_TYPES: [&str; 2] = [
    "master_instance_fleet.instance_type_configs.configurations",
    "core_instance_fleet.instance_type_configs.configurations",
];
const TRUSTED: &str = "EMR does not show all of these settings, so they are recorded as written and \
    not sent. If the cluster has others, change them again after this apply.";

/// The names of the properties that the cluster was launched with.
#[derive(Default, Serialize, Deserialize)]
struct Launched(Vec<Property>);

impl Note for Launched {
    const KEY: &'static str = "launch_properties";
}

fn launch_settings(described: &Description) -> AppSettings {
    AppSettings::of(&described.0["Configurations"])
}

/// The settings of one of the fleet's types, apart from the cluster's.
pub fn own_settings(fleet: Option<&ClusterFleet>, live: &InstanceType) -> Result<AppSettings> {
    own_type(fleet, live).map_or(Ok(AppSettings::default()), AppSettings::of_type)
}

fn own_type<'a>(fleet: Option<&'a ClusterFleet>, live: &InstanceType) -> Option<&'a InstanceType> {
    let mut types = fleet?.instance_type_configs.iter();
    types.find(|it| it.instance_type == live.instance_type)
}

/// Puts the cluster's settings into `live`, and leaves each type in `nodes` with only its own.
/// Where the nodes disagree, it shows some that depart from `prior`.
pub fn read(
    op: &Op,
    described: &Description,
    nodes: &mut Nodes,
    (prior, is_first_read): (&Cluster, bool),
    live: &mut Cluster,
) -> Result<()> {
    let source = prior.settings();
    let written = source.at_hand();
    let mut launch = launch_settings(described);
    if let (Source::Inline(_), Some(written), false) = (source, &written, is_first_read) {
        // The list cannot have grown, so anything more is EMR's own.
        launch = launch.only(|property, _| written.has(property));
    }
    op.remember(&Launched(launch.properties().cloned().collect()));

    let known = written.clone().unwrap_or_default();
    // A secret that no nodes override is still that of the launch.
    let coming = nodes.groups().map(|it| it.coming_settings());
    let overridden = coming.fold(nodes.overrides()?, |all, more| all.under(&more));
    let unconfirmed = Unconfirmed::recall(op)?.among(&overridden);
    let of_groups = GroupSettings::learn(op, nodes, is_first_read)?.shared(nodes);
    let mut views: Vec<_> = of_groups.iter().map(|it| launch.under(it)).collect();
    for (status, block) in [
        (&mut nodes.master_fleet, &prior.master_instance_fleet),
        (&mut nodes.core_fleet, &prior.core_instance_fleet),
    ] {
        let types = status.iter_mut();
        for listed in types.flat_map(|it| &mut it.fleet.instance_type_configs) {
            let (all, own) = (
                AppSettings::of_type(listed)?,
                own_settings(block.as_ref(), listed)?,
            );
            let shared = all.only(|it, _| !own.has(it) && (written.is_none() || known.has(it)));
            let rest = all
                .only(|it, _| !shared.has(it))
                .unmasked(&unconfirmed.trusted(&own));
            match own_type(block.as_ref(), listed).filter(|_| rest == own) {
                // State may have empty classifications, which mean nothing.
                Some(same) => listed.configurations = same.configurations_as_listed(),
                None => rest.give_to(listed)?,
            }
            let hidden = known.only(|it, _| own.has(it));
            views.push(launch.under(&shared).under(&hidden));
        }
    }

    live.configurations_json = prior.configurations_json.clone();
    live.configurations = prior.configurations.clone();
    let known = unconfirmed.trusted(&known);
    let departs = |view: &AppSettings| Some(view.unmasked(&known)) != written;
    let shown = match (source, views.into_iter().find(departs)) {
        (_, None) => return Ok(()),
        (Source::Url(_), _) if unconfirmed.is_empty() => return Ok(()),
        // A file's secrets are not in state, and stay out.
        (Source::File(_) | Source::Url(_), Some(view)) => view,
        (Source::Inline(_), Some(view)) => view.unmasked(&known),
    };
    let field = match prior.configurations.as_deref() {
        None | Some("") => &mut live.configurations_json,
        Some(_) => &mut live.configurations,
    };
    *field = Some(shown.to_api().to_string());
    Ok(())
}

/// No launch may carry a mask.
pub fn check_launch(plan: &mut PlanDraft) {
    let Some(wanted) = Source::in_tree(&plan.config).and_then(Source::at_hand) else {
        return;
    };
    if let Some(fault) = wanted.mask_fault() {
        plan.diagnostics
            .error_at(&written_field(&plan.config), fault);
    }
}

fn written_field<'a>(config: &Node<'a>) -> Node<'a> {
    let older = config.at(ANY_SOURCE);
    match older.is_unset() {
        true => config.at(INLINE),
        false => older,
    }
}

pub fn modify_plan(plan: &mut PlanDraft) {
    if plan.changes.iter().any(|it| it.cost == Cost::Restart) {
        set_costs(plan);
    }
    if !plan.changes.iter().any(|it| it.cost == Cost::Restart) {
        return;
    }
    let feature = match has_three_masters(&plan.live) {
        true => RECONFIGURATION_OF_THREE_MASTERS,
        false => RECONFIGURATION,
    };
    if Release::of(plan.live.at("release_label").as_str()).has(&feature) {
        let effect = format!("{RESTART_EFFECT} Task nodes keep the settings from the launch.");
        return plan.disruptions.explain(Disruption::Restart, effect);
    }
    for change in plan
        .changes
        .iter_mut()
        .filter(|it| it.cost == Cost::Restart)
    {
        change.cost = Cost::Replace;
    }
    let effect = format!(
        "EMR can change the settings of such a cluster only from release {}.",
        feature.first_releases()
    );
    plan.disruptions.explain(Disruption::Replace, effect);
}

fn set_costs(plan: &mut PlanDraft) {
    let launched = plan.notes.get::<Launched>().ok().flatten();
    let mut launched = launched.unwrap_or_default().0;
    let is_edited = FIELDS.iter().any(|field| plan.changes.affects(field));
    let source = Source::in_tree(&plan.config);
    let may_trust = matches!(plan.notes.get::<Unconfirmed>(), Ok(None));
    let Some(wanted) = source.and_then(Source::at_hand) else {
        // To plan a replacement for what an unknown value might remove would lose the cluster at
        // each change of a generated password.
        let is_trusted = source.is_some() && may_trust && trust(plan);
        let changes = plan.changes.iter_mut();
        for change in changes.filter(|it| FIELDS.iter().any(|field| it.path.is(field))) {
            change.certain = false;
        }
        if is_edited && !is_trusted && !launched.is_empty() {
            let effect = "If the new settings lack a property that the cluster was launched with, \
                          the apply stops before it changes anything.";
            plan.disruptions.explain(Disruption::Restart, effect);
        }
        return;
    };
    launched.retain(|property| !wanted.has(property));
    if is_edited && !launched.is_empty() {
        for field in FIELDS {
            plan.changes.set_cost(field, Cost::Replace);
        }
        let effect = cannot_remove(&launched);
        return plan.disruptions.explain(Disruption::Replace, effect);
    }
    let Some(had) = Source::in_tree(&plan.live).and_then(Source::at_hand) else {
        return;
    };
    // State lacks the secrets of a cluster that we did not launch, and those of a file.
    let trusts_masks = may_trust
        && (plan.follows_import() || plan.follows_takeover() || plan.prior.at(ANY_SOURCE).is_set());
    let is_same = |(own_wanted, own_had): &(AppSettings, AppSettings)| {
        let (wanted, had) = (wanted.under(own_wanted), had.under(own_had));
        wanted == had || (trusts_masks && wanted == had.unmasked(&wanted))
    };
    if kept_nodes(plan).is_some_and(|kept| kept.iter().all(is_same)) {
        if had.masked().is_some() {
            trust(plan);
        }
        for field in FIELDS.iter().chain(&OF_TYPES) {
            plan.changes.set_cost(field, Cost::StateOnly);
        }
    }
}

/// For the plan that the CLI makes at apply, where an update must not become a replacement.
pub fn refuse_late_removal(op: &Op, plan: &mut Proposal) {
    let mut forcing = plan.changes.iter().filter(|it| it.cost == Cost::Replace);
    let is_to_blame = plan.changes.cost() == Cost::Replace
        && forcing.all(|it| FIELDS.iter().any(|field| it.path.is(field)));
    let wanted = Source::in_tree(&plan.config).and_then(Source::at_hand);
    let (true, Some(wanted), Ok(Some(Launched(mut dropped)))) = (is_to_blame, wanted, op.recall())
    else {
        return;
    };
    dropped.retain(|property| !wanted.has(property));
    if !dropped.is_empty() {
        let detail = format!(
            "{} The cluster is unchanged. To replace it, plan again, without -refresh=false.",
            cannot_remove(&dropped)
        );
        plan.diagnostics
            .error_at(&written_field(&plan.config), detail);
    }
}

/// Whether an import or a takeover lets the cluster's settings pass unseen.
fn trust(plan: &mut PlanDraft) -> bool {
    let written = written_field(&plan.config).path.to_string();
    let is_trusted = plan.take_on_trust(&written, TRUSTED);
    for field in FIELDS.iter().filter(|_| is_trusted) {
        plan.changes.set_cost(field, Cost::StateOnly);
    }
    is_trusted
}

/// The own settings, wanted and live, of each set of nodes that stays. `None` if any is unknown.
fn kept_nodes(plan: &PlanDraft) -> Option<Vec<(AppSettings, AppSettings)>> {
    let mut kept = Vec::new();
    for block in [MASTER_FLEET, CORE_FLEET] {
        let types = plan.config.at(block).at("instance_type_configs");
        let is_unknown = |it: Node| {
            it.at("instance_type").is_unknown() || it.at("configurations").value.has_unknown()
        };
        if types.is_unknown() || types.items().any(is_unknown) {
            return None;
        }
        let settings = |it: &Node| AppSettings::of_type(&from_value(it.value).ok()?).ok();
        for wanted in types.items() {
            let mut live = plan.live.at(block).at("instance_type_configs").items();
            let name = wanted.at("instance_type").value;
            if let Some(live) = live.find(|it| it.at("instance_type").value == name) {
                kept.push((settings(&wanted)?, settings(&live)?));
            }
        }
    }
    if kept.is_empty() {
        kept.push(Default::default());
    }
    Some(kept)
}

fn cannot_remove(properties: &[Property]) -> String {
    let names: Vec<_> = properties.iter().map(Property::to_string).collect();
    format!(
        "EMR cannot remove a property that a cluster was launched with: {}. To keep the cluster, \
         write the value that you want in its place.",
        names.join(", ")
    )
}

/// What an update has to lay over the launch settings.
pub struct Overrides {
    launch: AppSettings,
    /// As the plan saw them, with the secrets that state has.
    known: AppSettings,
    wanted: AppSettings,
    shared: AppSettings,
}

impl Overrides {
    pub fn new(
        described: &Description,
        nodes: &Nodes,
        planned_from: &Cluster,
        wanted: AppSettings,
    ) -> Result<Self> {
        let (known, mut launch) = (
            planned_from.settings().at_hand(),
            launch_settings(described),
        );
        if let Some(known) = &known {
            launch = launch.only(|property, _| known.has(property) || wanted.has(property));
        }
        let dropped = launch.properties().filter(|it| !wanted.has(it));
        let dropped: Vec<_> = dropped.cloned().collect();
        if !dropped.is_empty() {
            let advice = "To launch a new cluster without it, apply with -replace.";
            return Err(Error::failed(cannot_remove(&dropped)).and(advice));
        }
        let (known, overridden) = (known.unwrap_or_default(), nodes.overrides()?);
        let shared = wanted.only(|property, value| match launch.get(property) {
            Some(MASK) => overridden.has(property) || known.get(property) != Some(value),
            at_launch => at_launch != Some(value),
        });
        Ok(Self {
            launch,
            known,
            wanted,
            shared,
        })
    }

    pub fn edited(&self) -> Unconfirmed {
        let mut edited = Unconfirmed::default();
        edited.add(&self.known, &self.wanted);
        edited
    }

    /// A group's own settings, less those to which the cluster's now give a value.
    pub fn spare(&self, own: &AppSettings) -> AppSettings {
        own.only(|property, _| {
            let (known, wanted) = (self.known.get(property), self.wanted.get(property));
            wanted.is_none() || wanted == known || known == Some(MASK)
        })
    }

    /// The whole override of nodes that have these settings of their own.
    pub fn with_own(&self, own: &AppSettings) -> Result<AppSettings> {
        let all = self.shared.under(own);
        all.refuse_masks().map(|()| all)
    }

    /// Whether nodes with the override `listed` have what is wanted already.
    pub fn are_in_force(
        &self,
        listed: &AppSettings,
        own_known: &AppSettings,
        own_wanted: &AppSettings,
    ) -> bool {
        let in_force = self.launch.under(listed);
        in_force.unmasked(&self.known.under(own_known)) == self.wanted.under(own_wanted)
    }
}
