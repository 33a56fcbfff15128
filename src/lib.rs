//! A Terraform provider for Spark compute on Databricks, Amazon EMR and Google Dataproc.

pub mod cli;
pub mod sandbox;
