resource "emr_instance_fleet" "spot" {
  provider             = sparkfleet
  cluster_id           = "j-SANDBOX"
  name                 = "spot"
  target_spot_capacity = 4

  instance_type_configs {
    instance_type = "m5.xlarge"
  }
}
