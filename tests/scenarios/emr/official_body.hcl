  cluster_id                = "j-SANDBOX"
  name                      = "spot"
  target_on_demand_capacity = 0
  target_spot_capacity      = 4

  instance_type_configs {
    instance_type                              = "m5.xlarge"
    weighted_capacity                          = 1
    bid_price_as_percentage_of_on_demand_price = 100
  }

  instance_type_configs {
    instance_type                              = "r5.2xlarge"
    weighted_capacity                          = 2
    bid_price                                  = "0.40"
    bid_price_as_percentage_of_on_demand_price = 0
    ebs_config {
      type                 = "gp3"
      size                 = 100
      volumes_per_instance = 2
    }
    configurations {
      classification = "spark-defaults"
      properties     = { "spark.executor.memory" = "8g" }
    }
  }

  instance_type_configs {
    instance_type = "c5.xlarge"
    ebs_config {
      type                 = "gp2"
      size                 = 32
      volumes_per_instance = 2
    }
  }

  launch_specifications {
    spot_specification {
      allocation_strategy      = "capacity-optimized"
      block_duration_minutes   = 0
      timeout_action           = "SWITCH_TO_ON_DEMAND"
      timeout_duration_minutes = 10
    }
  }
