# A cluster of one e2-standard-2 machine. It deletes itself after 30 idle minutes.

variable "dataproc_subnetwork" {
  type    = string
  default = null
}

resource "dataproc_cluster" "main" {
  provider = sparkfleet
  name     = var.name
  labels   = { step = var.edited ? "edited" : "created" }

  cluster_config {
    gce_cluster_config {
      subnetwork = var.dataproc_subnetwork
    }
    master_config {
      machine_type = "e2-standard-2"
      disk_config {
        boot_disk_size_gb = 50
      }
    }
    software_config {
      override_properties = { "dataproc:dataproc.allow.zero.workers" = "true" }
    }
    lifecycle_config {
      idle_delete_ttl = "1800s"
    }
  }
}

output "dataproc_cluster" {
  value = dataproc_cluster.main.id
}
