# google_dataproc_cluster.reports writes no blocks, and yet its masters are read.
resource "google_dataproc_cluster" "reports" {
  name   = "reports"
  region = "us-central1"
}

module "research" {
  source = "./modules/team"
  providers = {
    aws    = aws.emr
    google = google.research
  }
}

module "nightly" {
  source   = "./modules/spark"
  for_each = toset(["sales", "stock"])

  names = [each.key]
}

locals {
  reports = google_dataproc_cluster.reports.cluster_config[0]
}

resource "terraform_data" "dns" {
  triggers_replace = try(local.reports.master_config[0].instance_names, [])
  depends_on       = [google_dataproc_cluster.reports]
}

check "workers" {
  assert {
    condition     = google_dataproc_cluster.reports.cluster_config.0.worker_config.0.num_instances == 2
    error_message = "${google_dataproc_cluster.reports.name} has the wrong size."
  }
}

output "summary" {
  value = <<-EOT
    google_dataproc_cluster.reports is ${google_dataproc_cluster.reports.name}
    %{for disk in local.reports.worker_config[0].disk_config~}
    with disks of ${disk.boot_disk_size_gb} GB
    %{endfor~}
    in ${local.reports.gce_cluster_config[0].zone}, on ${local.reports.software_config[0].image_version}
  EOT
}

output "masters" {
  value = concat([for team in module.nightly : team.masters], [module.research.masters])
}

output "fleet" {
  value = module.research.fleet
}
