//! Decides from successive readings when EMR has finished.
//!
//! Just after a call EMR still shows the old state, and a resize may end above or below its
//! target. So neither `RUNNING` nor the units alone say that the work is done.

use std::time::Duration;

use tokio::time::Instant;

use super::instance_type::InstanceType;
use super::reading::{FleetStatus, Phase};
use super::spec::Units;

/// How long EMR gets to begin, before we take it that there was nothing to do.
const GRACE: Duration = Duration::from_secs(60);
/// How long lists may go on showing the settings from before a change.
pub const LONGEST_LAG: Duration = Duration::from_secs(15);

pub struct Progress {
    /// The targets of a resize that has not been seen to begin.
    awaited_resize: Option<Units>,
    awaits_reconfiguration: bool,
    /// What was running when the fleet was last at rest. `None` while earlier work goes on.
    at_rest: Option<Units>,
    /// The phase from before the call, for as long as it goes on showing.
    earlier_phase: Option<Phase>,
    last_activity: Instant,
    /// Targets that have to be seen to go, and by when.
    former_targets: Option<(Units, Instant)>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Pending,
    Done,
    Suspended,
    /// The call was answered, and the targets never moved.
    Ignored,
}

impl Progress {
    pub fn of_new_fleet(targets: Units) -> Self {
        Self {
            awaited_resize: Some(targets),
            awaits_reconfiguration: false,
            at_rest: Some(Units::NONE),
            earlier_phase: None,
            last_activity: Instant::now(),
            former_targets: None,
        }
    }

    pub fn of_change(before: &FleetStatus, resize: Option<Units>, reconfigures: bool) -> Self {
        Self {
            awaited_resize: resize,
            awaits_reconfiguration: reconfigures,
            at_rest: (before.phase != Phase::Resizing).then(|| before.fleet.provisioned()),
            earlier_phase: Some(before.phase),
            last_activity: Instant::now(),
            former_targets: None,
        }
    }

    /// For a change that nothing reads back afterwards.
    pub fn require_leaving(&mut self, targets: Units) {
        self.former_targets = Some((targets, Instant::now() + LONGEST_LAG));
    }

    /// For a reconfiguration that is known to be over, although it was never seen.
    pub fn note_reconfigured(&mut self) {
        self.awaits_reconfiguration = false;
    }

    pub fn is_overdue(&self) -> bool {
        self.last_activity.elapsed() > GRACE
    }

    pub fn observe(&mut self, reading: &FleetStatus) -> Outcome {
        self.former_targets
            .take_if(|(former, _)| *former != reading.fleet.targets());
        match self.former_targets {
            Some((_, deadline)) if Instant::now() > deadline => Outcome::Ignored,
            Some(_) => Outcome::Pending,
            None => self.observe_phase(reading),
        }
    }

    fn observe_phase(&mut self, reading: &FleetStatus) -> Outcome {
        self.earlier_phase
            .take_if(|earlier| *earlier != reading.phase);
        let is_earlier = self.earlier_phase.is_some();
        match reading.phase {
            Phase::Resizing | Phase::Reconfiguring if is_earlier => {}
            Phase::Resizing => self.awaited_resize = None,
            Phase::Reconfiguring => self.awaits_reconfiguration = false,
            Phase::Suspended if !is_earlier => return Outcome::Suspended,
            // It may be a state of work or of rest, so only the units can tell.
            Phase::Unfamiliar if !is_met(reading.fleet.targets(), reading) => {}
            Phase::Running | Phase::Suspended | Phase::Ended | Phase::Unfamiliar => {
                return self.observe_at_rest(reading);
            }
        }
        self.last_activity = Instant::now();
        Outcome::Pending
    }

    fn observe_at_rest(&mut self, reading: &FleetStatus) -> Outcome {
        let provisioned = reading.fleet.provisioned();
        let is_suspended = reading.phase == Phase::Suspended;
        let before = self.at_rest.replace(provisioned);
        self.awaited_resize.take_if(|targets| {
            // Units that move the other way are lost instances, and no sign of our resize.
            let is_nearer = before
                .is_some_and(|before| distance(provisioned, *targets) < distance(before, *targets));
            (is_nearer && !is_suspended) || is_met(*targets, reading)
        });
        if self.awaited_resize.is_none() && !self.awaits_reconfiguration {
            Outcome::Done
        } else if !self.is_overdue() {
            Outcome::Pending
        } else if is_suspended {
            Outcome::Suspended
        } else {
            Outcome::Done
        }
    }
}

fn distance(units: Units, targets: Units) -> u64 {
    let on_demand = units.on_demand.abs_diff(targets.on_demand);
    on_demand.saturating_add(units.spot.abs_diff(targets.spot))
}

/// Whether the targets show, and each market has enough and not a whole instance too many.
fn is_met(targets: Units, reading: &FleetStatus) -> bool {
    let types = reading.fleet.instance_type_configs.iter();
    let lightest = types.map(InstanceType::weight).min().unwrap_or(1);
    let meets = |units: i64, target: i64| (0..lightest).contains(&units.saturating_sub(target));
    let provisioned = reading.fleet.provisioned();
    reading.fleet.targets() == targets
        && meets(provisioned.on_demand, targets.on_demand)
        && meets(provisioned.spot, targets.spot)
}

#[cfg(test)]
mod tests {
    use super::super::spec::Fleet;
    use super::Outcome::{Done, Pending};
    use super::Phase::{Reconfiguring, Resizing, Running, Suspended};
    use super::*;

    const EIGHT: Option<Units> = Some(Units {
        on_demand: 0,
        spot: 8,
    });

    fn reading((phase, spot): (Phase, i64)) -> FleetStatus {
        let fleet = Fleet {
            provisioned_spot_capacity: Some(spot),
            ..Fleet::default()
        };
        FleetStatus {
            id: String::new(),
            fleet,
            held: Default::default(),
            defaults: Default::default(),
            phase,
            reason: String::new(),
        }
    }

    /// The outcome of the last reading, once all the others have proved pending.
    fn outcome(mut progress: Progress, readings: &[(Phase, i64)]) -> Outcome {
        let mut outcomes: Vec<_> = readings
            .iter()
            .map(|seen| progress.observe(&reading(*seen)))
            .collect();
        let last = outcomes.pop().unwrap();
        assert!(
            outcomes.iter().all(|outcome| *outcome == Pending),
            "{outcomes:?}"
        );
        last
    }

    fn resize_from(before: (Phase, i64)) -> Progress {
        Progress::of_change(&reading(before), EIGHT, false)
    }

    #[test]
    fn a_resize_that_was_never_seen_is_over_once_the_units_move() {
        assert_eq!(
            outcome(resize_from((Running, 2)), &[(Running, 2), (Running, 5)]),
            Done
        );
    }

    #[test]
    fn a_spot_instance_lost_before_the_resize_shows_does_not_end_the_wait() {
        let readings = [(Running, 3), (Resizing, 3), (Running, 8)];
        assert_eq!(outcome(resize_from((Running, 4)), &readings), Done);
    }

    #[test]
    fn a_resize_with_nothing_to_do_is_over_once_its_targets_show() {
        let mut progress = resize_from((Running, 8));
        let mut seen = reading((Running, 8));
        assert_eq!(progress.observe(&seen), Pending);
        seen.fleet.target_spot_capacity = Some(8);
        assert_eq!(progress.observe(&seen), Done);
    }

    #[test]
    fn a_resize_that_gains_nothing_is_over_once_it_was_seen() {
        assert_eq!(
            outcome(resize_from((Running, 2)), &[(Resizing, 2), (Running, 2)]),
            Done
        );
    }

    #[test]
    fn the_end_of_an_earlier_resize_is_not_the_end_of_ours() {
        let readings = [(Resizing, 2), (Running, 4), (Resizing, 4), (Running, 6)];
        assert_eq!(outcome(resize_from((Resizing, 2)), &readings), Done);
    }

    #[test]
    fn the_end_of_an_earlier_reconfiguration_is_not_the_end_of_ours() {
        let progress = Progress::of_change(&reading((Reconfiguring, 2)), None, true);
        assert_eq!(
            outcome(progress, &[(Reconfiguring, 2), (Running, 2)].repeat(2)),
            Done
        );
    }

    #[test]
    fn a_resize_and_a_reconfiguration_are_both_awaited_in_either_order() {
        let both = || Progress::of_change(&reading((Running, 2)), EIGHT, true);
        assert_eq!(
            outcome(
                both(),
                &[
                    (Resizing, 2),
                    (Running, 8),
                    (Reconfiguring, 8),
                    (Running, 8)
                ]
            ),
            Done
        );
        assert_eq!(
            outcome(
                both(),
                &[
                    (Reconfiguring, 2),
                    (Running, 2),
                    (Resizing, 2),
                    (Running, 8)
                ]
            ),
            Done
        );
    }

    #[test]
    fn an_unfamiliar_state_ends_the_wait_only_once_the_targets_are_met() {
        let mut progress = resize_from((Running, 2));
        for (spot, expected) in [(5, Pending), (8, Done)] {
            let mut seen = reading((Phase::Unfamiliar, spot));
            seen.fleet.target_spot_capacity = Some(8);
            assert_eq!(progress.observe(&seen), expected);
        }
    }

    #[test]
    fn only_a_new_suspension_is_a_failure() {
        let readings = [(Suspended, 2), (Resizing, 2), (Suspended, 2)];
        assert_eq!(
            outcome(resize_from((Suspended, 2)), &readings),
            Outcome::Suspended
        );
    }

    #[test]
    fn the_wait_for_work_to_begin_is_bounded() {
        for (phase, expected) in [(Running, Done), (Suspended, Outcome::Suspended)] {
            let mut progress = resize_from((phase, 2));
            progress.last_activity -= GRACE + Duration::from_secs(1);
            assert_eq!(outcome(progress, &[(phase, 2)]), expected);
        }
    }
}
