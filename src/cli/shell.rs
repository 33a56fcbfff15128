//! Spells the commands that users paste into a shell.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Shell {
    /// sh, bash or zsh
    Posix,
    /// PowerShell 7.4 or later
    Powershell,
}

/// PowerShell takes the typographic ones for quotes too.
const POWERSHELL_QUOTES: &str = "'\u{2018}\u{2019}\u{201a}\u{201b}";

impl Shell {
    pub const USUAL: Self = if cfg!(windows) {
        Self::Powershell
    } else {
        Self::Posix
    };

    /// A comment to put before the commands.
    pub fn caveat(self) -> Option<&'static str> {
        (self == Self::Powershell).then_some(
            "# Use PowerShell 7.4 or later. Older ones drop quotes, and write files as UTF-16.",
        )
    }

    pub fn change_folder(self, folder: &str) -> String {
        match self {
            Self::Posix => format!("cd {}", posix_word(folder)),
            Self::Powershell => format!("cd -LiteralPath {}", powershell_word(folder)),
        }
    }

    pub fn option(self, name: &str, value: &str) -> String {
        match self {
            Self::Posix => format!("-{name}={}", posix_word(value)),
            // Unquoted, a word that starts with a dash is split at its first dot.
            Self::Powershell => powershell_word(&format!("-{name}={value}")),
        }
    }

    /// The command, with a variable that is `true` for it alone.
    pub fn with_flag(self, variable: &str, command: &str) -> String {
        match self {
            Self::Posix => format!("{variable}=true {command}"),
            Self::Powershell => format!(
                "$was = $env:{variable}; try {{ $env:{variable} = 'true'; {command} }} \
                 finally {{ $env:{variable} = $was }}"
            ),
        }
    }
}

fn posix_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    match text.chars().all(is_plain) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

fn powershell_word(text: &str) -> String {
    let doubled = text.chars().flat_map(|c| {
        let is_quote = POWERSHELL_QUOTES.contains(c);
        std::iter::repeat_n(c, 1 + usize::from(is_quote))
    });
    format!("'{}'", doubled.collect::<String>())
}
