import {
  provider = sparkfleet
  to       = dataproc_cluster.reports

  identity = {
    project = "example"
    region  = "us-central1"
    name    = "reports"
  }
}
