use std::fs;

use super::run;
use crate::harness::{Cli, Scratch};

#[test]
fn the_demo_takes_all_four_resources_through_their_life() {
    for (cli, name) in [(Cli::Terraform, "terraform"), (Cli::Tofu, "tofu")] {
        let scratch = Scratch::new();
        let bin = scratch.path("bin");
        scratch.link(bin.join(name), cli.path());
        scratch.set_env("PATH", &bin);
        // Each of these would break the demo if it were used.
        scratch.write(scratch.home().join(".terraformrc"), "not { valid");
        scratch.set_env("TF_CLI_ARGS_plan", "-no-such-flag");
        scratch.set_env("DATABRICKS_CONFIG_PROFILE", "missing");
        scratch.set_env("AWS_PROFILE", "missing");
        scratch.set_env("SPARKFLEET_READ_ONLY", "true");

        let demo = run(&scratch, &["demo"]).succeeded();
        let step = |title: &str| {
            let mut steps = demo.stdout.split("\n==== ");
            let found = steps.find(|step| step.contains(&format!(": {title}\n")));
            found.unwrap_or_else(|| panic!("no step {title}\n{demo}"))
        };
        for (title, phrase) in [
            ("Plan", "4 to add, 0 to change, 0 to destroy"),
            ("Apply", "4 added"),
            ("Plan again", "No changes"),
            ("Guard", "Error: This plan would restart cluster \"etl\""),
            ("Guard", "asked to change nothing"),
            ("Change", "0 to add, 4 to change, 0 to destroy"),
            ("Import", "4 imported, 0 added"),
            ("Import", "asked to change nothing"),
            ("Destroy", "4 destroyed"),
        ] {
            assert!(step(title).contains(phrase), "{title}: {phrase}\n{demo}");
        }
        let is_restart_warning = |line: &str| {
            line.starts_with("Warning:") && line.contains("etl") && line.contains("restart")
        };
        assert!(step("Change").lines().any(is_restart_warning), "{demo}");

        // OpenTofu makes this empty folder whenever it starts. One with files in it would stay.
        fs::remove_dir(scratch.home().join(".terraform.d")).ok();
        let count = |folder| fs::read_dir(folder).unwrap().count();
        assert_eq!(count(scratch.home()), 1, "only .terraformrc is in HOME");
        assert_eq!(count(scratch.root().join("tmp")), 0);
    }
}

#[test]
fn without_a_cli_the_demo_says_what_to_install() {
    let scratch = Scratch::new();
    scratch.set_env("PATH", scratch.home());
    let demo = run(&scratch, &["demo"]).failed();
    demo.says("needs terraform or tofu on PATH");
}
