# terraform apply -invoke=action.dataproc_cluster_stop.reports
action "dataproc_cluster_stop" "reports" {
  provider = sparkfleet

  config {
    name = "reports"
  }
}
