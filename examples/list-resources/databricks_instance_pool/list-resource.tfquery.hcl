list "databricks_instance_pool" "data_team" {
  provider = sparkfleet

  config {
    custom_tags = { team = "data" }
  }
}
