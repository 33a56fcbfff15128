import {
  provider = sparkfleet
  to       = emr_instance_fleet.task
  identity = {
    cluster_id        = "j-2ABCDEFGHIJKL"
    instance_fleet_id = "if-3ABCDEFGHIJKL"
    region            = "us-east-1"
  }
}
