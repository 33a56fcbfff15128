use serde::{Deserialize, Serialize};

/// Where an object's state came from. Any apply makes it `Applied`, and nothing else can: the CLI
/// saves no private data from an empty plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    #[default]
    Applied,
    /// An import that has not been read yet.
    #[serde(rename = "imported")]
    UnreadImport,
    /// Another provider's state that has not been read yet.
    #[serde(rename = "foreign")]
    UnreadTakeover,
    /// An import, since read. State holds shared entries that the config may not claim.
    #[serde(rename = "from_import")]
    Import,
    /// Another provider's state, since read.
    #[serde(rename = "from_takeover")]
    Takeover,
    /// One of those two, in state that does not say which. Its shared entries are all ours.
    Adopted,
}

impl Provenance {
    pub fn once_read(self) -> Self {
        match self {
            Self::UnreadImport => Self::Import,
            Self::UnreadTakeover => Self::Takeover,
            read => read,
        }
    }

    pub fn is_adopted(self) -> bool {
        self != Self::Applied
    }

    pub fn is_import(self) -> bool {
        self.once_read() == Self::Import
    }

    pub fn is_takeover(self) -> bool {
        self.once_read() == Self::Takeover
    }
}
