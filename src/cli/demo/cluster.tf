resource "databricks_cluster" "etl" {
  provider         = sparkfleet
  cluster_name     = "etl"
  spark_version    = "16.4.x-scala2.12"
  instance_pool_id = databricks_instance_pool.warm.id
  num_workers      = 2

  spark_conf = {
    "spark.sql.shuffle.partitions" = "200"
  }
}
