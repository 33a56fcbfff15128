/// A value that does not have its field's type. It never quotes the value, which may be secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{} is not {expected}", path.as_deref().unwrap_or("the value"))]
pub struct Mismatch {
    path: Option<String>,
    expected: &'static str,
}

impl Mismatch {
    pub fn new(expected: &'static str) -> Self {
        Self {
            path: None,
            expected,
        }
    }

    pub fn within(mut self, name: &str) -> Self {
        self.path = Some(match self.path {
            None => name.into(),
            Some(inner) => format!("{name}.{inner}"),
        });
        self
    }
}
