resource "databricks_instance_pool" "warm" {
  provider                              = sparkfleet
  instance_pool_name                    = "warm"
  node_type_id                          = "i3.xlarge"
  min_idle_instances                    = 1
  idle_instance_autotermination_minutes = 15
}
