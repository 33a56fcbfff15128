data "dataproc_master_config" "reports" {
  provider = sparkfleet
  cluster  = "reports"
}

output "master_names" {
  value = data.dataproc_master_config.reports.instance_names
}
