list "dataproc_cluster" "analytics" {
  provider = sparkfleet

  config {
    labels = { team = "analytics" }
    state  = "ACTIVE"
  }
}
