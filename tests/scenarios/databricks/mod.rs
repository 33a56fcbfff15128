//! Databricks: pools, clusters, data sources and logins.

mod sdk;
