//! Databricks: pools, clusters, data sources and logins.

mod cluster;
mod data_sources;
mod login;
mod passwords;
mod pool;
mod sdk;
