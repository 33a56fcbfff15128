use std::cmp::Ordering;
use std::fmt;

/// A number in the form in which it arrived, compared by value.
#[derive(Clone, Debug)]
pub enum Number {
    Int(i64),
    Float(f64),
    /// Terraform sends digits when neither form above is exact, as for `0.1`.
    Text(String),
}

impl Number {
    /// Reads decimal digits, and keeps them if they are not a whole number.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(whole) = text.parse() {
            return Some(Self::Int(whole));
        }
        let value: f64 = text.parse().ok()?;
        (!value.is_nan()).then(|| Self::Text(text.to_owned()))
    }

    pub fn as_f64(&self) -> f64 {
        match self {
            Self::Int(whole) => *whole as f64,
            Self::Float(value) => *value,
            Self::Text(text) => text.parse().unwrap_or(f64::NAN),
        }
    }

    /// The value, if it is whole and fits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Int(whole) = self {
            return Some(*whole);
        }
        let value = self.as_f64();
        (value.fract() == 0.0 && value.abs() < i64::MAX as f64).then_some(value as i64)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        // Adding zero makes -0 equal 0. Above 2^53 only the integers can tell neighbours apart.
        (self.as_f64() + 0.0)
            .total_cmp(&(other.as_f64() + 0.0))
            .then_with(|| self.as_i64().cmp(&other.as_i64()))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(whole) => whole.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
