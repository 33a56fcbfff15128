# terraform apply -invoke=action.databricks_cluster_start.shared
action "databricks_cluster_start" "shared" {
  provider = sparkfleet

  config {
    cluster_id = databricks_cluster.shared.id
  }
}
