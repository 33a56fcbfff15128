# A cluster for each team member. It is created stopped, and its owner starts it when needed.

terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

variable "members" {
  type    = set(string)
  default = ["analyst@example.com", "engineer@example.com"]
}

resource "databricks_cluster" "personal" {
  provider = sparkfleet
  for_each = var.members

  cluster_name            = each.key
  spark_version           = "16.4.x-scala2.12"
  node_type_id            = "i3.xlarge"
  num_workers             = 1
  data_security_mode      = "SINGLE_USER"
  single_user_name        = each.key
  autotermination_minutes = 30

  initial_state  = "stopped"
  is_pinned      = true
  max_disruption = "none"
}
