//! `migrate`: prints or writes a conversion, what is left of it, and the commands that follow.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;

use super::shell::Shell;
use crate::migrate::{self, Level, Migration};
use crate::provider::SOURCE;

const PROGRAM: &str = env!("CARGO_PKG_NAME");
const SOMETHING_IS_LEFT: u8 = 1;
const ERROR: u8 = 2;

const HEADINGS: [(Level, &str); 3] = [
    (Level::Left, "Not converted"),
    (Level::Check, "Converted, and for you to check"),
    (Level::Note, "Notes"),
];

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if all is converted or there is nothing to do, 1 if \
                        something is left for you, and 2 after an error."
)]
pub struct Arguments {
    /// The folder of the root module
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Change the files. Without this, only print the diff
    #[arg(long)]
    write: bool,
    /// Convert only this official type, such as google_dataproc_cluster. May be repeated
    #[arg(long, value_name = "TYPE")]
    only: Vec<String>,
    /// The shell that the printed commands are for
    #[arg(long, value_enum, default_value_t = Shell::USUAL)]
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    match convert(arguments) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(SOMETHING_IS_LEFT),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(ERROR)
        }
    }
}

/// Whether nothing is left for the user.
fn convert(arguments: &Arguments) -> Result<bool> {
    let migration = migrate::plan(&arguments.dir, &arguments.only)?;
    let has_changes = !migration.changes.0.is_empty();
    let mut sections = Vec::new();
    if arguments.write {
        migration.changes.write()?;
    } else if has_changes {
        sections.push(migration.changes.diff());
    }
    sections.push(summary(&migration, arguments.write));
    for (level, heading) in HEADINGS {
        let findings = migration.findings.iter().filter(|it| it.level == level);
        sections.extend(list(heading, findings.map(ToString::to_string).collect()));
    }
    if has_changes {
        sections.extend(list("Next", next_commands(&migration, arguments)));
    } else if !migration.order.targets.is_empty() {
        // A run in another root module may have made every edit that this one needs.
        let heading = "If you have not yet applied the switch in this root module";
        sections.extend(list(heading, next_commands(&migration, arguments)));
    }
    match io::stdout().write_all(sections.join("\n").as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(migration.findings.iter().all(|it| it.level == Level::Note)),
    }
}

fn summary(migration: &Migration, is_written: bool) -> String {
    let count = |number: usize, noun: &str| match number {
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    };
    let paths = migration.changes.0.keys();
    let (resources, files) = (
        count(migration.converted, "resource"),
        count(paths.len(), "file"),
    );
    match (paths.len(), is_written) {
        (0, _) => "No file needs a change.\n".to_owned(),
        (_, false) => format!("This would convert {resources} and change {files}.\n"),
        (_, true) => {
            let heading = format!("Converted {resources} and changed {files}");
            let paths = paths.map(|path| path.display().to_string());
            list(&heading, paths.collect()).unwrap_or_default()
        }
    }
}

fn list(heading: &str, lines: Vec<String>) -> Option<String> {
    (!lines.is_empty()).then(|| format!("{heading}:\n  {}\n", lines.join("\n  ")))
}

fn next_commands(migration: &Migration, arguments: &Arguments) -> Vec<String> {
    let cli = match migration.is_for_opentofu {
        true => "tofu",
        false => "terraform",
    };
    let shell = arguments.shell;
    let mut commands = Vec::from_iter(shell.caveat().map(String::from));
    if arguments.dir != Path::new(".") {
        // A leading dash would read as an option.
        let folder = Path::new(".").join(&arguments.dir);
        commands.push(shell.change_folder(&folder.to_string_lossy()));
    }
    if !arguments.write && !migration.changes.0.is_empty() {
        let only = arguments.only.iter().map(|name| format!(" --only {name}"));
        let unusual = shell.to_possible_value().filter(|_| shell != Shell::USUAL);
        let shell_flag = unusual.map(|it| format!(" --shell {}", it.get_name()));
        let flags: String = only.chain(shell_flag).collect();
        commands.push(format!("{PROGRAM} migrate --write{flags}"));
    }
    if migration.source == SOURCE {
        commands.push(format!("{PROGRAM} install"));
    }
    commands.push(format!("{cli} init"));
    commands.push(format!("{cli} state pull > before.tfstate"));
    commands
        .push("# Under SPARKFLEET_READ_ONLY, an apply fails rather than change a cluster.".into());

    let apply =
        |flags: &str| shell.with_flag("SPARKFLEET_READ_ONLY", &format!("{cli} apply{flags}"));
    let order = &migration.order;
    if order.saves_moves_first {
        commands.push(apply(" -refresh-only"));
    }
    if order
        .targets
        .iter()
        .flatten()
        .any(|it| it.contains("[KEY]"))
    {
        commands.push(format!(
            "# Repeat each target that has KEY, for the keys in `{cli} state list`."
        ));
    }
    for targets in &order.targets {
        let flags = targets
            .iter()
            .map(|it| format!(" {}", shell.option("target", it)));
        commands.push(apply(&flags.collect::<String>()));
    }
    commands.push(apply(""));
    commands.push(format!("{cli} plan"));
    commands
}
