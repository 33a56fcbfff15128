# terraform apply -invoke=action.dataproc_cluster_start.reports
action "dataproc_cluster_start" "reports" {
  provider = sparkfleet

  config {
    name = "reports"
  }
}
