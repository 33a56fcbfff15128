list "databricks_cluster" "running" {
  provider = sparkfleet

  config {
    states = ["RUNNING"]
  }
}
