//! What a plan says about adopting a MASTER or CORE fleet, once it has looked at that fleet.

use super::change::Change;
use super::checks;
use super::reading::{Phase, Reading};
use super::role::{CORE, MASTER};
use super::spec::{Fleet, TARGETS};
use crate::emr::client::{Client, Cluster};
use crate::emr::refusal::Refusal;
use crate::engine::{Access, Op, Result};
use crate::model::{Diagnostic, Node, Problems, json};

const SHRINKING: &str = "Shrinking a CORE fleet removes nodes that hold HDFS.";

enum Sight {
    Fleet(Box<Reading>, Cluster),
    /// The apply will fail. The plan must not, since a destroy makes it too.
    ClusterEnded,
    Nothing,
}

pub async fn check(client: &Client, op: &Op, config: &Node<'_>) -> Problems {
    let Some(role @ (MASTER | CORE)) = config.at("instance_fleet_type").as_str() else {
        return Problems::default();
    };
    let mut adoption = Adoption {
        config,
        role,
        problems: Problems::default(),
    };
    if let Err(error) = adoption.look_and_compare(client, op).await {
        tracing::warn!("The plan could not read the fleet to adopt: {error}");
        adoption.problems = Problems::default();
        adoption.foresee_unseen();
    }
    adoption.problems
}

/// Why a MASTER fleet cannot be given other targets.
pub fn master_is_fixed(live: &Fleet) -> String {
    format!(
        "This MASTER fleet has {}. Its nodes cannot move between On-Demand and Spot, and their \
         number is fixed for the life of the cluster. Write those targets, or replace the cluster.",
        live.targets()
    )
}

struct Adoption<'a> {
    config: &'a Node<'a>,
    role: &'a str,
    problems: Problems,
}

impl Adoption<'_> {
    async fn look_and_compare(&mut self, client: &Client, op: &Op) -> Result<()> {
        let spec: Fleet = json::from_value(self.config.value)?;
        match self.look(client, op, &spec).await? {
            Sight::ClusterEnded => {}
            Sight::Nothing => self.foresee_unseen(),
            Sight::Fleet(found, cluster) => {
                if self.role == MASTER {
                    self.master_targets(&spec, &found);
                } else {
                    let scaling = client.has_managed_scaling(op, &cluster).await?;
                    self.core_targets(&spec, &found, scaling);
                }
                self.types(&spec, &found)?;
            }
        }
        Ok(())
    }

    async fn look(&self, client: &Client, op: &Op, spec: &Fleet) -> Result<Sight> {
        if self.config.at("cluster_id").is_unknown() || self.config.at("region").is_unknown() {
            return Ok(Sight::Nothing);
        }
        let cluster = Cluster {
            region: client.region(op, spec.region.as_deref()).await?,
            id: spec.cluster_id.clone(),
        };
        let listed = match client.fleets(op, &cluster).await {
            Err(failure) if failure.is(Refusal::ClusterUnknown) => return Ok(Sight::ClusterEnded),
            listed => listed?,
        };
        let mut fleets = Reading::all(&listed, &cluster)?.into_iter();
        Ok(match fleets.find(|it| it.fleet.fleet_type() == self.role) {
            Some(found) if found.phase == Phase::Ended => Sight::ClusterEnded,
            Some(found) => Sight::Fleet(Box::new(found), cluster),
            None => Sight::Nothing,
        })
    }

    fn foresee_unseen(&mut self) {
        checks::targets(self.config, self.role, &mut self.problems);
        let subject = format!("the {} fleet", self.role);
        let unseen = "The plan could not read the fleet.";
        if self.role == CORE {
            let detail = format!(
                "{unseen} Unless the cluster has managed scaling, it gets the targets written here, \
                 even under ignore_changes. {SHRINKING}"
            );
            self.warn(&subject, "may resize it", detail);
        }
        if !self.config.at("instance_type_configs").is_unset() {
            let detail = format!(
                "{unseen} If its configurations differ from those written here, they are replaced."
            );
            self.warn(&subject, "may restart its applications", detail);
        }
    }

    fn master_targets(&mut self, spec: &Fleet, found: &Reading) {
        checks::targets(self.config, MASTER, &mut self.problems);
        let differs = self.knows_targets() && spec.targets() != found.fleet.targets();
        if differs && !self.problems.has_errors() {
            self.problems
                .refuse(&self.config.at(TARGETS[0]), master_is_fixed(&found.fleet));
        }
    }

    fn core_targets(&mut self, spec: &Fleet, found: &Reading, scaling: Access<bool>) {
        let (live, written, subject) = (found.fleet.targets(), spec.targets(), subject(found));
        if self.knows_targets() && live == written {
            return;
        }
        let doubt = match scaling {
            Access::Known(true) => {
                let detail = format!(
                    "The fleet keeps its {live}. State records the written targets, and they are \
                     sent only when you edit them or remove the cluster's scaling policy."
                );
                return self.warn(&subject, "leaves its targets to managed scaling", detail);
            }
            Access::Known(false) => String::new(),
            Access::Denied(reason) => format!(
                "\n\nManaged scaling would keep the targets, but whether the cluster has it is not known. {reason}"
            ),
        };
        checks::targets(self.config, CORE, &mut self.problems);
        let (effect, new) = match self.knows_targets() {
            true => ("will resize it", written.to_string()),
            false => (
                "may resize it",
                "targets that are not known until apply".into(),
            ),
        };
        let detail =
            format!("It goes from {live} to {new}, even under ignore_changes. {SHRINKING}{doubt}");
        self.warn(&subject, effect, detail);
    }

    fn types(&mut self, spec: &Fleet, found: &Reading) -> Result<()> {
        let change = Change::between(found, spec)?;
        let (effect, detail) = if self.config.at("instance_type_configs").value.has_unknown() {
            (
                "may restart its applications",
                "If its configurations differ from those that are known at apply, they are replaced.",
            )
        } else if change.reconfigures(found)? {
            (
                "will restart its applications",
                "Its configurations differ from those written here, and are replaced.",
            )
        } else if change.changes_types() {
            (
                "will change its instance types",
                "They differ from those written here. To see how, use an import block.",
            )
        } else {
            return Ok(());
        };
        self.warn(&subject(found), effect, detail.into());
        Ok(())
    }

    fn knows_targets(&self) -> bool {
        TARGETS
            .iter()
            .all(|name| !self.config.at(name).is_unknown())
    }

    fn warn(&mut self, subject: &str, effect: &str, detail: String) {
        let summary = format!("Adopting {subject} {effect}");
        self.problems.push(Diagnostic::warning(summary, detail));
    }
}

fn subject(found: &Reading) -> String {
    format!("the {} fleet {}", found.fleet.fleet_type(), found.id)
}
