# A cluster of one node, of the smallest type with a local disk. It stops after 20 idle minutes.

data "databricks_node_type" "cluster" {
  provider   = sparkfleet
  local_disk = true
}

data "databricks_spark_version" "cluster" {
  provider          = sparkfleet
  long_term_support = true
}

resource "databricks_cluster" "main" {
  provider                = sparkfleet
  cluster_name            = var.name
  spark_version           = data.databricks_spark_version.cluster.id
  node_type_id            = data.databricks_node_type.cluster.id
  kind                    = "CLASSIC_PREVIEW"
  is_single_node          = true
  data_security_mode      = "DATA_SECURITY_MODE_AUTO"
  autotermination_minutes = var.edited ? 20 : 10
}

output "databricks_cluster" {
  value = databricks_cluster.main.id
}
