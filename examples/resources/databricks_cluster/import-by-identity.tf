import {
  provider = sparkfleet
  to       = databricks_cluster.shared

  identity = {
    cluster_id = "0101-120000-abcd1234"
  }
}
