//! The provider as users meet it. One binary, because each one links separately.
#![cfg(unix)]

mod cdktf;
mod commands;
mod compatibility;
mod databricks;
mod dataproc;
mod emr;
pub mod harness;
mod manual;
mod properties;
mod safety;
mod sandbox_command;
mod server;
mod sweep;
mod trials;
