//! One list that answers many reads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Http;
use crate::engine::{KeyedLock, Op, Result, Transcript};

/// A refresh of thousands of objects lists again, so as not to show ever older data.
const FRESH_FOR: Duration = Duration::from_secs(60);

/// A list for each scope, such as a region, shared by the reads of one refresh.
///
/// It never serves a list from before a write through the same [`Http`]. Callers confirm an
/// absence with a direct read.
pub struct SharedRead<K, V> {
    direct_reads: usize,
    scopes: KeyedLock<K, Scope<V>>,
}

struct Scope<V> {
    reads: usize,
    failed: bool,
    latest: Option<Snapshot<V>>,
}

struct Snapshot<V> {
    list: Arc<V>,
    write_count: u64,
    taken: Instant,
}

impl<K: Ord, V> SharedRead<K, V> {
    /// The first `direct_reads` of a scope are not worth a list, which may be a whole account's.
    pub fn new(direct_reads: usize) -> Self {
        Self {
            direct_reads,
            scopes: KeyedLock::default(),
        }
    }

    /// One answer for the whole refresh, or a new one where that cannot be had.
    pub async fn get_or_ask<F: Future<Output = Result<V>>>(
        &self,
        op: &Op,
        http: &Http,
        scope: K,
        ask: impl Fn() -> F,
    ) -> Result<Arc<V>> {
        match self.get(op, http, scope, ask()).await {
            Some(answer) => Ok(answer),
            None => ask().await.map(Arc::new),
        }
    }

    /// The scope's list, or `None` if the caller should read directly: this is no refresh, there
    /// have been few reads, or listing has failed. `list` is awaited only if it is needed.
    pub async fn get<E: std::fmt::Display>(
        &self,
        op: &Op,
        http: &Http,
        scope: K,
        list: impl Future<Output = Result<V, E>>,
    ) -> Option<Arc<V>> {
        if !op.is_refresh() || op.transcript().is_some_and(Transcript::is_whole) {
            return None;
        }
        // Held during the list, so that the other readers wait for it. If that wait is cut short,
        // so is the caller's own read.
        let mut scope = self.scopes.lock(op, scope, "a list").await.ok()?;
        scope.reads += 1;
        if scope.failed || scope.reads <= self.direct_reads {
            return None;
        }
        let write_count = http.write_count();
        let is_fresh = |snapshot: &&Snapshot<V>| {
            snapshot.write_count == write_count && snapshot.taken.elapsed() < FRESH_FOR
        };
        if let Some(snapshot) = scope.latest.as_ref().filter(is_fresh) {
            return Some(snapshot.list.clone());
        }
        match list.await {
            Ok(list) => {
                let list = Arc::new(list);
                scope.latest = Some(Snapshot {
                    list: list.clone(),
                    write_count,
                    taken: Instant::now(),
                });
                Some(list)
            }
            Err(error) => {
                tracing::info!("Reading objects one by one, because listing them failed: {error}");
                scope.failed = true;
                None
            }
        }
    }
}

impl<V> Default for Scope<V> {
    fn default() -> Self {
        Self {
            reads: 0,
            failed: false,
            latest: None,
        }
    }
}
