resource "dataproc_cluster" "reports" {
  provider = sparkfleet
  name     = "reports"
  labels   = { team = "analytics" }

  cluster_config {
    master_config {
      machine_type = "n2-standard-4"

      disk_config {
        boot_disk_type    = "pd-balanced"
        boot_disk_size_gb = 100
      }
    }

    worker_config {
      num_instances = 2
      machine_type  = "n2-standard-4"
    }

    software_config {
      image_version = "2.2"
    }
  }
}
