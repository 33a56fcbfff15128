//! Databricks: pools, clusters, data sources and logins.

mod cluster;
mod data_sources;
mod login;
mod offers;
mod outages;
mod passwords;
mod place;
mod policy;
mod pool;
mod sdk;
