resource "databricks_cluster" "shared" {
  provider                = sparkfleet
  cluster_name            = "shared"
  spark_version           = "16.4.x-scala2.12"
  node_type_id            = "i3.xlarge"
  data_security_mode      = "DATA_SECURITY_MODE_STANDARD"
  autotermination_minutes = 30

  autoscale {
    min_workers = 1
    max_workers = 8
  }

  spark_conf = {
    "spark.sql.shuffle.partitions" = "auto"
  }

  library {
    pypi {
      package = "tqdm==4.67.1"
    }
  }
}
