/// The answer to a read that a login may lack the right for. A refusal is never an empty answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Access<T> {
    Known(T),
    /// The cloud's reason, as a sentence.
    Denied(String),
}

impl<T> Access<T> {
    pub fn by_ref(&self) -> Access<&T> {
        match self {
            Self::Known(answer) => Access::Known(answer),
            Self::Denied(reason) => Access::Denied(reason.clone()),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Access<U> {
        match self {
            Self::Known(answer) => Access::Known(change(answer)),
            Self::Denied(reason) => Access::Denied(reason),
        }
    }
}
