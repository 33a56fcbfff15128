//! Databricks: pools, clusters, data sources and logins.

mod login;
mod sdk;
