data "databricks_node_type" "worker" {
  provider      = sparkfleet
  min_memory_gb = 16
  local_disk    = true
}

output "node_type" {
  value = data.databricks_node_type.worker.id
}
