import {
  provider = sparkfleet
  to       = databricks_cluster.shared
  id       = "0101-120000-abcd1234"
}
