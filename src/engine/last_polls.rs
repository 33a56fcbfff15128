//! Lets the poll that ends a wait serve as the read that follows it, where each read costs quota.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const FRESH_FOR: Duration = Duration::from_secs(1);

pub struct LastPolls<Key, Reply>(Mutex<BTreeMap<Key, (Instant, Reply)>>);

impl<Key, Reply> Default for LastPolls<Key, Reply> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Ord, Reply> LastPolls<Key, Reply> {
    pub fn keep(&self, key: Key, reply: Reply) {
        self.0.lock().insert(key, (Instant::now(), reply));
    }

    /// A poll serves once, so a read that is repeated asks the cloud.
    pub fn take(&self, key: &Key) -> Option<Reply> {
        let (at, reply) = self.0.lock().remove(key)?;
        (at.elapsed() < FRESH_FOR).then_some(reply)
    }
}
