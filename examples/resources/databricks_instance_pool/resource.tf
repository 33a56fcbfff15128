resource "databricks_instance_pool" "warm" {
  provider                              = sparkfleet
  instance_pool_name                    = "warm"
  node_type_id                          = "i3.xlarge"
  min_idle_instances                    = 1
  max_capacity                          = 20
  idle_instance_autotermination_minutes = 15
  preloaded_spark_versions              = ["16.4.x-scala2.12"]
  custom_tags                           = { team = "data" }

  aws_attributes {
    availability = "SPOT"
    zone_id      = "auto"
  }
}
