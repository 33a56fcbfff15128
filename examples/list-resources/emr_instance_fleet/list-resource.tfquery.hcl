list "emr_instance_fleet" "task" {
  provider = sparkfleet

  config {
    instance_fleet_type = "TASK"
  }
}
