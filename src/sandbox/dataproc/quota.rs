//! Requests allowed for each project, region and minute.

use std::collections::BTreeMap;

use super::place::Place;
use super::status::{Outcome, Status};
use crate::sandbox::Millis;

const WRITES_A_MINUTE: u32 = 200;
const READS_A_MINUTE: u32 = 7500;

#[derive(Default)]
pub struct Quotas {
    minute: u64,
    used: BTreeMap<(String, bool), u32>,
}

impl Quotas {
    pub fn spend(&mut self, place: &Place, is_write: bool, now: Millis) -> Outcome<()> {
        let minute = now / 60_000;
        if minute != self.minute {
            *self = Self {
                minute,
                ..Self::default()
            };
        }
        let used = self.used.entry((place.parent(), is_write)).or_default();
        *used += 1;
        let limit = if is_write {
            WRITES_A_MINUTE
        } else {
            READS_A_MINUTE
        };
        if *used > limit {
            Err(exceeded())
        } else {
            Ok(())
        }
    }
}

pub fn exceeded() -> Status {
    Status::new(
        429,
        "Quota exceeded for limit 'Requests per minute per region' of service 'dataproc.googleapis.com'.",
    )
}
