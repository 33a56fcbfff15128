terraform {
  required_version = ">= 1.5"
}

resource "aws_emr_cluster" "etl" {
  name             = "etl"
  release_label    = "emr-7.5.0"
  os_release_label = "2023.6.20241031.0"
  applications     = ["Spark"]
  service_role     = "EMR_DefaultRole"

  ec2_attributes {
    instance_profile = "nodes"
    subnet_id        = "subnet-1"
  }

  master_instance_fleet {
    target_on_demand_capacity = 1
    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }

  core_instance_fleet {
    target_on_demand_capacity = 2
    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }
}

resource "aws_emr_instance_fleet" "task" {
  count = 1

  cluster_id           = aws_emr_cluster.etl.id
  name                 = "spot"
  target_spot_capacity = 4

  instance_type_configs {
    instance_type = "m5.xlarge"
  }
}

output "id" {
  value = "${aws_emr_cluster.etl.core_instance_fleet[0].id} and ${one(aws_emr_instance_fleet.task[*].id)}"
}
