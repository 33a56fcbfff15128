resource "emr_cluster" "etl" {
  provider      = sparkfleet
  name          = "etl"
  release_label = "emr-7.5.0"
  applications  = ["Spark"]
  service_role  = "EMR_DefaultRole"

  configurations_json = jsonencode([{
    Classification = "spark-defaults"
    Properties     = { "spark.speculation" = "true" }
  }])

  ec2_attributes {
    instance_profile = "EMR_EC2_DefaultRole"
  }

  master_instance_group {
    instance_type = "m6i.xlarge"
  }

  core_instance_group {
    instance_type  = "m6i.xlarge"
    instance_count = 2
  }

  auto_termination_policy {
    idle_timeout = 7200
  }
}
