import {
  provider = sparkfleet
  to       = dataproc_cluster.reports
  id       = "projects/example/regions/us-central1/clusters/reports"
}
