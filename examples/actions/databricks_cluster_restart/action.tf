# terraform apply -invoke=action.databricks_cluster_restart.shared
action "databricks_cluster_restart" "shared" {
  provider = sparkfleet

  config {
    cluster_id = databricks_cluster.shared.id
  }
}

# Nodes read an init script only as they start, so a new version of it needs a restart.
resource "terraform_data" "init_script" {
  input = filesha256("init.sh")

  lifecycle {
    action_trigger {
      events  = [after_update]
      actions = [action.databricks_cluster_restart.shared]
    }
  }
}
