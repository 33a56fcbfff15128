# Spot task nodes spread over several instance families, so that one pool running dry takes only a
# part of the fleet. The core fleet, which holds HDFS, stays On-Demand.

terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

variable "cluster_id" {
  description = "An EMR cluster that uses instance fleets. The default is the sandbox's."
  type        = string
  default     = "j-SANDBOX"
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

resource "emr_instance_fleet" "core" {
  provider                  = sparkfleet
  cluster_id                = var.cluster_id
  instance_fleet_type       = "CORE"
  target_on_demand_capacity = 3
}

resource "emr_instance_fleet" "spot" {
  provider                  = sparkfleet
  cluster_id                = var.cluster_id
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
