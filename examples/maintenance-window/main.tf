# A cluster that apply.sh changes at any time, and restarts only in a maintenance window.

terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

resource "databricks_cluster" "etl" {
  provider      = sparkfleet
  cluster_name  = "etl"
  spark_version = "16.4.x-scala2.12"
  node_type_id  = "i3.xlarge"
  num_workers   = 4

  spark_conf = {
    "spark.sql.shuffle.partitions" = "200"
  }
}
