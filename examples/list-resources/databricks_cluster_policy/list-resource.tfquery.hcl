list "databricks_cluster_policy" "small" {
  provider = sparkfleet

  config {
    name_prefix = "Small"
  }
}
