use std::fmt;

use ecow::{EcoString, EcoVec};

/// Up to here a scan beats a binary search, as most keys differ in length.
const MOST_SCANNED: usize = 24;

/// The entries of an object or a map, sorted by key.
///
/// A plan makes many slightly different copies of one tree, so copies share their entries until one
/// is changed.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entries<V>(EcoVec<(EcoString, V)>);

/// Text that names an entry. An `EcoString`, such as a field's name, is shared and not copied.
pub trait Name: AsRef<str> + Into<EcoString> {}

impl<T: AsRef<str> + Into<EcoString>> Name for T {}

impl<V: Clone> Entries<V> {
    pub fn get(&self, key: &str) -> Option<&V> {
        Some(&self.0[self.position(key)?].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut V> {
        let position = self.position(key)?;
        Some(&mut self.0.make_mut()[position].1)
    }

    pub fn insert(&mut self, key: EcoString, value: V) {
        match self.search(&key) {
            Ok(position) => self.0.make_mut()[position].1 = value,
            Err(position) => self.0.insert(position, (key, value)),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        let position = self.position(key)?;
        Some(self.0.remove(position).1)
    }

    pub fn retain(&mut self, keep: impl Fn(&str, &V) -> bool) {
        self.0.retain(|(key, value)| keep(key, value));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&EcoString, &V)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &EcoString> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    fn position(&self, key: &str) -> Option<usize> {
        match self.0.len() {
            ..=MOST_SCANNED => self.keys().position(|its| its == key),
            _ => self.search(key).ok(),
        }
    }

    fn search(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(its, _)| its.as_str().cmp(key))
    }
}

/// Of two entries with one key, the later stands.
impl<V: Clone> From<Vec<(EcoString, V)>> for Entries<V> {
    fn from(mut entries: Vec<(EcoString, V)>) -> Self {
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        entries.dedup_by(|later, kept| {
            let is_repeat = later.0 == kept.0;
            if is_repeat {
                std::mem::swap(later, kept);
            }
            is_repeat
        });
        Self(entries.into())
    }
}

impl<V: Clone + fmt::Debug> fmt::Debug for Entries<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;

    use super::*;

    type Model = BTreeMap<EcoString, i64>;

    type Both = (Entries<i64>, Model);

    fn edited(rng: &mut Rng, keys: u8, (mut ours, mut model): Both) -> Both {
        let key: EcoString = rng
            .u8(..keys)
            .to_string()
            .repeat(rng.usize(1..3) * 6)
            .into();
        let value = rng.i64(0..3);
        assert_eq!(ours.get(&key), model.get(&key));
        match rng.u8(..20) {
            0 => {
                ours.retain(|its, _| its != key);
                model.remove(&key);
            }
            1..4 => assert_eq!(ours.remove(&key), model.remove(&key)),
            4..7 => {
                let replace = |old: &mut i64| std::mem::replace(old, value);
                assert_eq!(
                    ours.get_mut(&key).map(replace),
                    model.get_mut(&key).map(replace)
                );
            }
            7..10 => {
                let mut pairs: Vec<_> = model.clone().into_iter().collect();
                rng.shuffle(&mut pairs);
                pairs.push((key.clone(), value));
                ours = pairs.into();
                model.insert(key, value);
            }
            _ => {
                ours.insert(key.clone(), value);
                model.insert(key, value);
            }
        }
        (ours, model)
    }

    /// Private data names a set's elements by position, so their order is part of the state format.
    #[test]
    fn copies_change_apart_and_sort_as_ordered_maps_do() {
        let mut rng = Rng::with_seed(1);
        for keys in [3, 60] {
            let mut history = vec![Both::default()];
            for _ in 0..300 {
                let latest = history.last().cloned().unwrap();
                history.push(edited(&mut rng, keys, latest));
            }
            for (ours, model) in &history {
                assert!(ours.iter().eq(model));
                let (other, its_model) = rng.choice(&history).unwrap();
                assert_eq!(ours.cmp(other), model.cmp(its_model));
            }
            let longest = history.iter().map(|(_, model)| model.len()).max();
            assert_eq!(longest > Some(MOST_SCANNED), keys == 60);
        }
    }
}
