list "emr_cluster" "etl" {
  provider = sparkfleet

  config {
    name_prefix = "etl"
  }
}
