resource "emr_instance_fleet" "task" {
  provider             = sparkfleet
  cluster_id           = "j-SANDBOX"
  name                 = "task"
  target_spot_capacity = 8

  instance_type_configs {
    instance_type     = "m6i.xlarge"
    weighted_capacity = 1
  }

  instance_type_configs {
    instance_type     = "m6i.2xlarge"
    weighted_capacity = 2
  }
}
