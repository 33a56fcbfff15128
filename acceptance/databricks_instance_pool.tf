# A pool with no instances, which costs nothing.

data "databricks_node_type" "pool" {
  provider   = sparkfleet
  local_disk = true
}

resource "databricks_instance_pool" "main" {
  provider                              = sparkfleet
  instance_pool_name                    = var.name
  node_type_id                          = data.databricks_node_type.pool.id
  idle_instance_autotermination_minutes = var.edited ? 20 : 10
}

output "databricks_instance_pool" {
  value = databricks_instance_pool.main.id
}
