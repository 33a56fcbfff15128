use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use super::{Op, Result};

pub type Held<V> = OwnedMutexGuard<V>;

/// A value for each key, which one operation at a time holds, across its requests.
pub struct KeyedLock<K, V>(Mutex<BTreeMap<K, Arc<tokio::sync::Mutex<V>>>>);

impl<K, V> Default for KeyedLock<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V: Default> KeyedLock<K, V> {
    /// The wait ends at Ctrl-C and at the operation's time limit.
    pub async fn lock(&self, op: &Op, key: K, waiting_for: &str) -> Result<Held<V>> {
        let value = self.0.lock().entry(key).or_default().clone();
        op.race(waiting_for, value.lock_owned()).await
    }
}
