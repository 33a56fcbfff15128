resource "emr_cluster" "groups" {
  provider                          = sparkfleet
  region                            = "us-east-1"
  name                              = "groups"
  release_label                     = "emr-7.5.0"
  os_release_label                  = "2023.6.20241010.0"
  applications                      = ["Spark", "Hive"]
  service_role                      = "EMR_DefaultRole"
  autoscaling_role                  = "EMR_AutoScaling_DefaultRole"
  security_configuration            = "kerberos"
  log_uri                           = "s3://logs/groups"
  log_encryption_kms_key_id         = "alias/logs"
  ebs_root_volume_size              = 30
  ebs_root_volume_iops              = 4000
  ebs_root_volume_throughput        = 250
  scale_down_behavior               = "TERMINATE_AT_TASK_COMPLETION"
  additional_info                   = jsonencode({ instanceAwsClientConfiguration = { proxyPort = 8099 } })
  keep_job_flow_alive_when_no_steps = true
  termination_protection            = false
  unhealthy_node_replacement        = true
  step_concurrency_level            = 2
  visible_to_all_users              = true
  list_steps_states                 = ["PENDING"]
  tags                              = { team = "data" }

  configurations_json = jsonencode([
    { Classification = "hive-site", Properties = { "javax.jdo.option.ConnectionPassword" = "metastore" } },
    { Classification = "spark-env", Configurations = [{ Classification = "export", Properties = { TZ = "UTC" } }] },
  ])

  ec2_attributes {
    instance_profile                  = "nodes"
    key_name                          = "ops"
    subnet_id                         = "subnet-1"
    emr_managed_master_security_group = "sg-master"
    emr_managed_slave_security_group  = "sg-core"
    service_access_security_group     = "sg-service"
    additional_master_security_groups = "sg-1, sg-2"
    additional_slave_security_groups  = "sg-3"
  }

  master_instance_group {
    name           = "masters"
    instance_type  = "m5.xlarge"
    instance_count = 3
  }

  core_instance_group {
    instance_type  = "m5.2xlarge"
    instance_count = 4
    bid_price      = "0.30"

    autoscaling_policy = jsonencode({
      Constraints = { MinCapacity = 4, MaxCapacity = 8 }
      Rules = [{
        Name   = "grow"
        Action = { SimpleScalingPolicyConfiguration = { ScalingAdjustment = 1, CoolDown = 300 } }
        Trigger = { CloudWatchAlarmDefinition = {
          ComparisonOperator = "LESS_THAN"
          MetricName         = "YARNMemoryAvailablePercentage"
          Period             = 300
          Threshold          = 15
          Unit               = "PERCENT"
        } }
      }]
    })

    ebs_config {
      type                 = "gp3"
      size                 = 100
      iops                 = 4000
      throughput           = 250
      volumes_per_instance = 2
    }
  }

  bootstrap_action {
    name = "setup"
    path = "s3://scripts/setup.sh"
    args = ["--fast"]
  }

  step {
    name              = "load"
    action_on_failure = "CONTINUE"
    hadoop_jar_step {
      jar        = "s3://jobs/load.jar"
      main_class = "org.example.Load"
      args       = ["today"]
      properties = { retries = "2" }
    }
  }

  placement_group_config {
    instance_role = "MASTER"
  }

  auto_termination_policy {
    idle_timeout = 7200
  }

  kerberos_attributes {
    realm                                = "EC2.INTERNAL"
    kdc_admin_password                   = "kdc-secret"
    cross_realm_trust_principal_password = "trust-secret"
    ad_domain_join_user                  = "joiner"
    ad_domain_join_password              = "join-secret"
  }
}

resource "emr_cluster" "fleets" {
  provider      = sparkfleet
  name          = "fleets"
  release_label = "emr-7.5.0"
  service_role  = "EMR_DefaultRole"
  custom_ami_id = "ami-1"

  ec2_attributes {
    instance_profile = "nodes"
    subnet_ids       = ["subnet-1", "subnet-2"]
  }

  master_instance_fleet {
    name                      = "master"
    target_on_demand_capacity = 1
    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }

  core_instance_fleet {
    target_on_demand_capacity = 2
    target_spot_capacity      = 4

    instance_type_configs {
      instance_type     = "r5.xlarge"
      weighted_capacity = 2
      priority          = 0
      bid_price         = "0.25"
      ebs_config {
        type = "gp3"
        size = 64
      }
      configurations {
        classification = "yarn-site"
        properties     = { "yarn.nodemanager.resource.memory-mb" = "24576" }
      }
    }

    launch_specifications {
      spot_specification {
        allocation_strategy      = "capacity-optimized"
        timeout_action           = "SWITCH_TO_ON_DEMAND"
        timeout_duration_minutes = 10
        block_duration_minutes   = 0
      }
    }

    resize_specifications {
      spot_resize_specification {
        timeout_duration_minutes = 20
      }
    }
  }

  monitoring_configuration {
    cloud_watch_log_configuration {
      enabled                = true
      log_group_name         = "/emr/fleets"
      log_stream_name_prefix = "fleets"
      encryption_key_arn     = "arn:aws:kms:us-east-1:123456789012:key/logs"
      log_types              = { SPARK_DRIVER = ["STDOUT", "STDERR"] }
    }
    s3_logging_configuration {
      log_type_upload_policy = { "application-logs" = "on-customer-s3only" }
    }
  }
}
