//! The provider as users meet it. One binary, because each one links separately.
#![cfg(unix)]

mod cdktf;
mod commands;
mod compatibility;
mod databricks;
mod dataproc;
mod day_two;
mod doctor;
mod emr;
mod guard;
pub mod harness;
mod harness_checks;
mod logins;
mod manual;
mod migrate;
mod properties;
mod replay;
mod replay_checks;
mod safety;
mod sandbox_command;
mod server;
mod sweep;
mod trials;
