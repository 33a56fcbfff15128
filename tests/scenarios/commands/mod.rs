//! The binary as a person starts it.

mod demo;
mod dist;
mod install;

use crate::harness::{Output, PROVIDER_BINARY, Scratch};

fn run(scratch: &Scratch, arguments: &[&str]) -> Output {
    Output::of(scratch.command(PROVIDER_BINARY).args(arguments))
}

#[test]
fn help_lists_the_commands() {
    let scratch = Scratch::new();
    let help = run(&scratch, &["--help"]).succeeded();
    help.says("install")
        .says("migrate")
        .says("demo")
        .says("-debug");
    run(&scratch, &[]).failed().says("Usage:");
    run(&scratch, &["instal"]).failed().says("'instal'");
}

#[test]
fn version_is_the_package_version() {
    let version = run(&Scratch::new(), &["--version"]).succeeded();
    let expected = format!(
        "terraform-provider-sparkfleet {}\n",
        env!("CARGO_PKG_VERSION")
    );
    assert_eq!(version.stdout, expected);
}
