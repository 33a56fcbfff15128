resource "emr_instance_fleet" "task" {
  provider                  = sparkfleet
  cluster_id                = "j-SANDBOX"
  region                    = "us-east-1"
  instance_fleet_type       = "TASK"
  name                      = "every field"
  target_on_demand_capacity = 2
  target_spot_capacity      = 6

  instance_type_configs {
    instance_type     = "m5.xlarge"
    weighted_capacity = 2
    bid_price         = "0.10"
    priority          = 0
    custom_ami_id     = "ami-0123456789abcdef0"

    ebs_configuration {
      ebs_optimized = true
      ebs_block_device_configs {
        volumes_per_instance = 2
        volume_specification {
          volume_type = "gp3"
          size_in_gb  = 100
          iops        = 4000
          throughput  = 250
        }
      }
    }

    configurations {
      classification           = "spark-env"
      configuration_properties = { AllocationStrategy = "KEEP_ME" }
      configurations {
        classification           = "export"
        configuration_properties = { PYSPARK_PYTHON = "/usr/bin/python3" }
        configurations {
          classification           = "third"
          configuration_properties = { level = "3" }
        }
      }
    }
  }

  instance_type_configs {
    instance_type                              = "r5d.2xlarge"
    bid_price_as_percentage_of_on_demand_price = 33.3
    priority                                   = 1.5
  }

  launch_specifications {
    on_demand_specification {
      allocation_strategy = "prioritized"
      capacity_reservation_options {
        capacity_reservation_preference = "open"
        usage_strategy                  = "use-capacity-reservations-first"
      }
    }
    spot_specification {
      allocation_strategy      = "capacity-optimized-prioritized"
      timeout_action           = "SWITCH_TO_ON_DEMAND"
      timeout_duration_minutes = 10
      block_duration_minutes   = 60
    }
  }

  resize_specifications {
    on_demand_resize_specification {
      allocation_strategy      = "prioritized"
      timeout_duration_minutes = 20
      capacity_reservation_options {
        capacity_reservation_resource_group_arn = "arn:aws:resource-groups:us-east-1:123456789012:group/spark"
      }
    }
    spot_resize_specification {
      allocation_strategy      = "diversified"
      timeout_duration_minutes = 30
    }
  }

  timeouts {
    create = "5m"
  }
}
