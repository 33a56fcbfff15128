//! A Terraform provider for Spark compute on Databricks, Amazon EMR and Google Dataproc.
//!
//! This library is no API. It is public so that the tests can reach it, and it changes freely.

pub mod cli;
mod databricks;
mod dataproc;
pub mod doctor;
pub mod emr;
pub mod engine;
mod google_files;
mod migrate;
pub mod model;
pub mod plugin;
pub mod provider;
pub mod sandbox;
mod transport;
