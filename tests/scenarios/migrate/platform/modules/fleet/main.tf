terraform {
  required_version = ">= 1.5"
}

resource "aws_emr_instance_fleet" "task" {
  count = 1

  cluster_id           = "j-SANDBOX"
  name                 = "spot"
  target_spot_capacity = 4

  instance_type_configs {
    instance_type = "m5.xlarge"
  }
}

output "id" {
  value = one(aws_emr_instance_fleet.task[*].id)
}
