resource "databricks_instance_pool" "warm" {
  provider                              = sparkfleet
  instance_pool_name                    = "warm"
  node_type_id                          = "i3.xlarge"
  idle_instance_autotermination_minutes = 15
  custom_tags                           = { team = "data" }

  aws_attributes {
    zone_id = "auto"
  }

  preloaded_docker_image {
    url = "registry.example.com/spark:1"
    basic_auth {
      username            = "robot"
      password_wo         = "not-in-state"
      password_wo_version = 1
    }
  }
}

resource "databricks_cluster" "etl" {
  provider           = sparkfleet
  cluster_name       = "etl"
  spark_version      = "16.4.x-scala2.12"
  instance_pool_id   = databricks_instance_pool.warm.id
  data_security_mode = "DATA_SECURITY_MODE_DEDICATED"
  is_pinned          = true
  spark_conf         = { "spark.sql.shuffle.partitions" = "64" }

  autoscale {
    min_workers = 1
    max_workers = 4
  }

  library {
    pypi {
      package = "tqdm==4.67.1"
    }
  }

  timeouts {
    create = "1h"
  }
}

resource "emr_instance_fleet" "task" {
  provider             = sparkfleet
  cluster_id           = "j-SANDBOX"
  name                 = "task"
  target_spot_capacity = 4

  instance_type_configs {
    instance_type = "m5.xlarge"
    bid_price     = "0.25"

    ebs_config {
      size = 64
      type = "gp3"
    }

    configurations {
      classification = "yarn-site"
      properties     = { "yarn.nodemanager.vmem-check-enabled" = "false" }
    }
  }

  instance_type_configs {
    instance_type     = "m5.2xlarge"
    weighted_capacity = 2
  }

  launch_specifications {
    spot_specification {
      allocation_strategy      = "price-capacity-optimized"
      timeout_action           = "SWITCH_TO_ON_DEMAND"
      timeout_duration_minutes = 10
    }
  }
}

resource "dataproc_cluster" "reports" {
  provider = sparkfleet
  name     = "reports"
  labels   = { team = "analytics" }

  cluster_config {
    master_config {
      num_instances = 3
      machine_type  = "n2-standard-4"
    }

    software_config {
      image_version       = "2.2"
      override_properties = { "spark:spark.executor.cores" = "2" }
    }
  }
}
