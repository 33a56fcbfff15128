import {
  provider = sparkfleet
  to       = databricks_cluster_policy.small

  identity = {
    policy_id = "000A1B2C3D4E5F60"
  }
}
