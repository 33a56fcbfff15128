//! A Terraform provider for Spark compute on Databricks, Amazon EMR and Google Dataproc.

pub mod cli;
pub mod databricks;
pub mod dataproc;
pub mod emr;
pub mod engine;
mod google_files;
pub mod model;
pub mod plugin;
pub mod provider;
pub mod sandbox;
pub mod transport;
