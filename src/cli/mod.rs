//! What the binary does when a person starts it.

mod demo;
mod doctor;
mod install;
mod migrate;
mod sandbox;
mod shell;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A Terraform and OpenTofu provider for Spark compute on Databricks, Amazon EMR and Google
/// Dataproc.
#[derive(Parser)]
#[command(
    name = "terraform-provider-sparkfleet",
    version,
    after_help = "With -debug, it serves the plugin protocol until interrupted, for a debugger."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Copy this binary to where `terraform init` and `tofu init` find it
    Install,
    /// Check your logins, permissions and existing objects, without changing anything
    Doctor(doctor::Arguments),
    /// Switch a configuration and its local modules from the official providers to this one
    Migrate(migrate::Arguments),
    /// Serve stand-ins for the three APIs on loopback, and print the provider block for them
    Sandbox(sandbox::Arguments),
    /// Plan, apply, change, import and destroy against a sandbox, with no cloud account
    Demo,
}

pub fn run() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Install => install::run(),
        Command::Doctor(arguments) => return doctor::run(arguments),
        Command::Migrate(arguments) => return migrate::run(&arguments),
        Command::Sandbox(arguments) => sandbox::run(arguments),
        Command::Demo => demo::run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
