//! What is written in place of each private text. Equal texts get equal stand-ins.

use std::collections::HashMap;
use std::net::Ipv4Addr;

/// Set aside for benchmarks, and so nobody's.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 0);

/// A stand-in has the form of its kind, so that it passes the same checks.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub enum Kind {
    Value,
    Email,
    Host,
    Ipv4,
    Ipv6,
    Project,
    Digits,
    Uuid,
}

#[derive(Default)]
pub struct StandIns {
    /// The first kind beyond `Value` that each text was seen as.
    kinds: HashMap<String, Kind>,
    given: HashMap<String, String>,
    counts: HashMap<Kind, u32>,
}

impl StandIns {
    pub fn of(&mut self, kind: Kind, text: &str) -> String {
        if kind != Kind::Value {
            self.kinds.entry(text.into()).or_insert(kind);
        }
        if let Some(given) = self.given.get(text) {
            return given.clone();
        }
        let kind = self.kinds.get(text).copied().unwrap_or(kind);
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        let stand_in = match kind {
            Kind::Value => format!("value-{count}"),
            Kind::Email => format!("user-{count}@example.com"),
            Kind::Host if text.contains('.') => format!("host-{count}.example.com"),
            Kind::Host => format!("host-{count}"),
            Kind::Ipv4 => Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + *count).to_string(),
            Kind::Ipv6 => format!("2001:db8::{count:x}"),
            Kind::Project => format!("project-{count}"),
            Kind::Digits => format!("1{count:0width$}", width = text.len().clamp(2, 64) - 1),
            Kind::Uuid => format!("00000000-0000-4000-8000-{count:012}"),
        };
        self.given.insert(text.into(), stand_in.clone());
        stand_in
    }

    /// Forgets the stand-ins, and keeps the kinds.
    pub fn start_over(&mut self) {
        self.given.clear();
        self.counts.clear();
    }
}
