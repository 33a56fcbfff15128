# Two clusters that a scheduled apply stops for the weekend, and another starts again.

terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

variable "paused" {
  type    = bool
  default = false
}

resource "databricks_cluster" "dashboards" {
  provider                = sparkfleet
  cluster_name            = "dashboards"
  spark_version           = "16.4.x-scala2.12"
  node_type_id            = "i3.xlarge"
  num_workers             = 2
  autotermination_minutes = 0
  desired_state           = var.paused ? "stopped" : "running"
}

resource "dataproc_cluster" "reports" {
  provider      = sparkfleet
  name          = "reports"
  desired_state = var.paused ? "stopped" : "running"
}
