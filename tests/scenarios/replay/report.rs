//! What a replay found.

use std::collections::BTreeSet;
use std::fmt;

pub struct Report(pub Vec<Entry>);

pub struct Entry {
    pub cloud: &'static str,
    pub name: String,
    /// Why it cannot count as holding.
    pub not_applicable: Option<&'static str>,
    pub failures: Vec<String>,
}

impl Entry {
    fn fails(&self) -> bool {
        !self.failures.is_empty()
    }

    fn holds(&self) -> bool {
        !self.fails() && self.not_applicable.is_none()
    }
}

impl Report {
    pub fn has_failures(&self) -> bool {
        self.0.iter().any(Entry::fails)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for entry in &self.0 {
            match entry.not_applicable {
                _ if entry.fails() => writeln!(f, "FAILS  {}", entry.name)?,
                Some(reason) => writeln!(f, "n/a    {}: {reason}", entry.name)?,
                None => writeln!(f, "holds  {}", entry.name)?,
            }
            for failure in &entry.failures {
                writeln!(f, "  {}", failure.trim().replace('\n', "\n    "))?;
            }
        }
        writeln!(f)?;
        let clouds: BTreeSet<_> = self.0.iter().map(|entry| entry.cloud).collect();
        for cloud in clouds {
            let entries = || self.0.iter().filter(|entry| entry.cloud == cloud);
            let hold = entries().filter(|entry| entry.holds()).count();
            let fail = entries().filter(|entry| entry.fails()).count();
            let apart = entries().count() - hold - fail;
            writeln!(
                f,
                "{cloud}: {hold} hold, {fail} fail, {apart} not applicable"
            )?;
        }
        Ok(())
    }
}
