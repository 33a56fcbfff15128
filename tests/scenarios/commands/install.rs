use std::fs;
use std::path::PathBuf;

use super::run;
use crate::harness::{Cli, Output, Scratch, World, platform};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LOCK_FILE: &str = ".terraform.lock.hcl";

/// The CLI has no settings, so it finds only what is installed under HOME.
fn new_user(cli: Cli) -> World {
    let world = World::with_cli(cli);
    world.unset_env("TF_CLI_CONFIG_FILE");
    world
}

fn versions(scratch: &Scratch) -> PathBuf {
    let mirror = scratch.home().join(".terraform.d/plugins");
    mirror.join("terraform.local/local/sparkfleet")
}

fn installed_binary(scratch: &Scratch) -> PathBuf {
    let folder = versions(scratch).join(VERSION).join(platform());
    folder.join(format!("terraform-provider-sparkfleet_v{VERSION}"))
}

#[test]
fn both_clis_find_the_provider_with_the_printed_block() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = new_user(cli);
        let printed = run(&world, &["install"]).succeeded().stdout;
        assert!(!printed.contains(LOCK_FILE), "{printed}");

        let block = printed
            .split("\n\n")
            .find(|text| text.starts_with("terraform {"));
        world.write("versions.tf", block.unwrap());
        world.init().says(&format!("sparkfleet v{VERSION}"));
        world.validate("").succeeded();
    }
}

#[test]
fn replacing_another_build_says_how_to_mend_the_lock_file() {
    let world = new_user(Cli::Terraform);
    world.write(installed_binary(&world), "another build");
    world.init();

    let reinstall = run(&world, &["install"]).succeeded();
    reinstall.says(LOCK_FILE).says("delete the block");
    world.run(&["init"]).failed().says("checksums");

    // Ours is the only block in it.
    world.remove(LOCK_FILE);
    world.init();
}

#[test]
fn a_new_version_says_to_upgrade() {
    let scratch = Scratch::new();
    fs::create_dir_all(versions(&scratch).join("0.0.1")).unwrap();
    run(&scratch, &["install"])
        .succeeded()
        .says("init -upgrade");
}

#[test]
fn installing_from_the_installed_file_changes_nothing() {
    let scratch = Scratch::new();
    run(&scratch, &["install"]).succeeded();
    let mut again = scratch.command(installed_binary(&scratch));
    let again = Output::of(again.arg("install")).succeeded();
    again.says("nothing changed");
}

#[test]
fn a_home_that_cannot_be_used_is_named() {
    let scratch = Scratch::new();
    scratch.write(scratch.home().join(".terraform.d"), "a file, not a folder");
    let blocked = run(&scratch, &["install"]).failed();
    blocked.says("cannot write").says(".terraform.d/plugins");

    scratch.unset_env("HOME");
    run(&scratch, &["install"]).failed().says("HOME is not set");
}
