# terraform apply -invoke=action.databricks_cluster_stop.shared
action "databricks_cluster_stop" "shared" {
  provider = sparkfleet

  config {
    cluster_id = databricks_cluster.shared.id
  }
}
