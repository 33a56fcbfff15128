resource "databricks_instance_pool" "it" {
  provider                              = sparkfleet
  instance_pool_name                    = "spare"
  node_type_id                          = "i3.xlarge"
  idle_instance_autotermination_minutes = 20
  max_capacity                          = 8
}

resource "databricks_cluster" "it" {
  provider           = sparkfleet
  cluster_name       = "nightly"
  spark_version      = "16.4.x-scala2.12"
  node_type_id       = "i3.xlarge"
  num_workers        = 2
  data_security_mode = "SINGLE_USER"
  custom_tags        = { team = "data" }
}

resource "emr_instance_fleet" "it" {
  provider             = sparkfleet
  cluster_id           = "j-SANDBOX"
  name                 = "burst"
  target_spot_capacity = 2

  instance_type_configs {
    instance_type = "m5.xlarge"
  }
}

resource "dataproc_cluster" "it" {
  provider = sparkfleet
  name     = "reports"
  region   = "us-central1"
  labels   = { team = "analytics" }

  cluster_config {
    worker_config {
      num_instances = 3
    }
  }
}
