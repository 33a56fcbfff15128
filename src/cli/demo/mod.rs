//! The `demo` command: a real CLI takes one of each resource through its life in a sandbox.

mod folder;
mod parts;

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::FutureExt;
use serde_json::Value;

use crate::sandbox::{Options, Sandbox};
use folder::Folder;
use parts::{PARTS, Part};

type Step = fn(&Demo) -> Result<()>;

const STEPS: [(&str, Step); 7] = [
    ("Plan", Demo::plan),
    ("Apply", Demo::apply),
    ("Plan again", Demo::plan_again),
    ("Guard", Demo::guard),
    ("Change", Demo::change),
    ("Import", Demo::import),
    ("Destroy", Demo::destroy),
];

pub(super) fn run() -> Result<()> {
    // Catching Ctrl-C lets the CLI finish stopping, and the temporary folder be removed.
    let runtime = tokio::runtime::Runtime::new()?;
    let mut ctrl_c = runtime.spawn(tokio::signal::ctrl_c());

    let demo = Demo::start()?;
    for (index, (title, step)) in STEPS.iter().enumerate() {
        ensure!((&mut ctrl_c).now_or_never().is_none(), "interrupted");
        say(&format!(
            "\n==== {} of {}: {title}\n",
            index + 1,
            STEPS.len()
        ))?;
        step(&demo)?;
    }
    say("\nTo try a config of your own, run this program's `install` and `sandbox` commands.")
}

struct Demo {
    folder: Folder,
    sandbox: Sandbox,
}

impl Demo {
    fn start() -> Result<Self> {
        let folder = Folder::new()?;
        let sandbox = Sandbox::start(Options {
            transition: Duration::from_millis(300),
            ..Options::default()
        })?;
        folder.write("provider.tf", &sandbox.provider_block())?;
        say(&format!(
            "This demo needs no cloud account. It works in a temporary folder, and a sandbox at\n\
             {} stands in for Databricks, Amazon EMR and Google Dataproc.",
            sandbox.url()
        ))?;
        Ok(Self { folder, sandbox })
    }

    fn plan(&self) -> Result<()> {
        let config = join(PARTS.iter().map(|part| part.config.to_owned()));
        self.folder.write("main.tf", &config)?;
        say("One provider serves all three clouds. This is main.tf:\n")?;
        say(config.trim_end())?;
        self.folder.show_briefly(&["init"])?;
        self.folder.show(&["plan", "-out=tfplan"])
    }

    fn apply(&self) -> Result<()> {
        say("Apply creates each object, and waits until it is ready for work.")?;
        self.folder.show(&["apply", "tfplan"])?;
        self.report_writes()
    }

    fn plan_again(&self) -> Result<()> {
        say("The clouds have filled in defaults and respelled values. None of that is a change.")?;
        self.folder.show(&["plan", "-detailed-exitcode"])
    }

    fn guard(&self) -> Result<()> {
        say("Each resource gets one edit:\n")?;
        for part in PARTS {
            say(&format!("  {}: {}.", part.address, part.lesson))?;
        }
        let config = join(PARTS.iter().map(Part::edited_config));
        self.folder.write("main.tf", &config)?;

        let limit = "max_disruption = \"none\"";
        say(&format!(
            "\nA pipeline reads no warnings. With {limit} in the provider block,\n\
             a plan that would disturb running work fails:"
        ))?;
        let settings = self.sandbox.provider_block();
        let guarded = settings.replacen('\n', &format!("\n  {limit}\n"), 1);
        self.folder.write("provider.tf", &guarded)?;
        self.folder
            .show_refusal(&["apply", "-auto-approve"], "max_disruption")?;
        self.report_writes()
    }

    fn change(&self) -> Result<()> {
        say("Without that limit, the plan says what each edit costs before you approve.")?;
        self.folder
            .write("provider.tf", &self.sandbox.provider_block())?;
        self.folder.show(&["plan", "-out=tfplan"])?;
        self.folder.show_briefly(&["apply", "tfplan"])?;
        self.report_writes()
    }

    fn import(&self) -> Result<()> {
        say("The state file is now deleted. These blocks bring the objects back, untouched:\n")?;
        let resources = self.folder.resources()?;
        let blocks = PARTS.iter().map(|part| import_block(part, &resources));
        let blocks = blocks.collect::<Result<Vec<_>>>()?.join("\n");
        say(blocks.trim_end())?;
        self.folder.write("import.tf", &blocks)?;
        self.folder.delete_state()?;
        say("\nA resource that shows as modified only has a setting recorded in its new state.")?;
        self.folder.show_briefly(&["plan", "-out=tfplan"])?;
        self.folder.show(&["apply", "tfplan"])?;
        self.report_writes()
    }

    fn destroy(&self) -> Result<()> {
        say("Destroy removes the objects. EMR cannot delete a fleet, so that is scaled to zero.")?;
        self.folder
            .show_briefly(&["plan", "-destroy", "-out=tfplan"])?;
        self.folder.show(&["apply", "tfplan"])?;
        self.report_writes()
    }

    /// Lists the requests for a change that the sandbox has had since the last report.
    fn report_writes(&self) -> Result<()> {
        let writes = self.sandbox.writes();
        self.sandbox.clear_log();
        if writes.is_empty() {
            return say("\nThe clouds were asked to change nothing.");
        }
        say("\nThe clouds were asked to make these changes, and no others:")?;
        for write in writes {
            say(&format!("  {:10} {}", write.cloud, write.operation))?;
        }
        Ok(())
    }
}

fn import_block(part: &Part, resources: &[Value]) -> Result<String> {
    let address = part.address;
    let resource = resources.iter().find(|found| found["address"] == address);
    let values = &resource.with_context(|| format!("{address} is not in state"))?["values"];
    let pieces = part.import_id.iter().map(|name| values[name].as_str());
    let pieces: Option<Vec<_>> = pieces.collect();
    let id = pieces
        .with_context(|| format!("{address} has no id"))?
        .join("/");
    Ok(format!(
        "import {{\n  provider = sparkfleet\n  to       = {address}\n  id       = \"{id}\"\n}}\n"
    ))
}

fn join(configs: impl Iterator<Item = String>) -> String {
    configs.collect::<Vec<_>>().join("\n")
}

/// Unlike `println!`, this does not panic when the output is piped into `head`.
fn say(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}
