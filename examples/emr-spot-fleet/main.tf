# Spot task nodes spread over several instance families, so that one pool running dry takes only a
# part of the fleet. The core fleet, which holds HDFS, stays On-Demand.

terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

locals {
  # Weights are vCPUs, so the targets count vCPUs too.
  vcpus = {
    "m6i.2xlarge" = 8
    "m6a.2xlarge" = 8
    "r6i.2xlarge" = 8
    "r6a.2xlarge" = 8
    "m6i.4xlarge" = 16
    "r6i.4xlarge" = 16
  }
}

resource "emr_cluster" "etl" {
  provider      = sparkfleet
  name          = "etl"
  release_label = "emr-7.5.0"
  applications  = ["Spark"]
  service_role  = "EMR_DefaultRole"

  # A plan that would lose HDFS fails.
  max_disruption = "restart"

  ec2_attributes {
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_fleet {
    target_on_demand_capacity = 1
    instance_type_configs {
      instance_type = "m6i.xlarge"
    }
  }

  core_instance_fleet {
    target_on_demand_capacity = 3
    instance_type_configs {
      instance_type = "r6i.2xlarge"
    }
  }
}

resource "emr_instance_fleet" "spot" {
  provider                  = sparkfleet
  cluster_id                = emr_cluster.etl.id
  name                      = "spot"
  target_on_demand_capacity = 8
  target_spot_capacity      = 96

  dynamic "instance_type_configs" {
    for_each = local.vcpus
    content {
      instance_type     = instance_type_configs.key
      weighted_capacity = instance_type_configs.value

      # Room for shuffle data grows with the instance.
      ebs_configuration {
        ebs_block_device_configs {
          volumes_per_instance = instance_type_configs.value / 4
          volume_specification {
            volume_type = "gp3"
            size_in_gb  = 100
            throughput  = 250
          }
        }
      }
    }
  }

  launch_specifications {
    spot_specification {
      allocation_strategy      = "price-capacity-optimized"
      timeout_action           = "SWITCH_TO_ON_DEMAND"
      timeout_duration_minutes = 15
    }
  }

  resize_specifications {
    spot_resize_specification {
      allocation_strategy      = "price-capacity-optimized"
      timeout_duration_minutes = 20
    }
  }
}

output "spot_vcpus" {
  value = emr_instance_fleet.spot.provisioned_spot_capacity
}
