# A long-lived cluster that survives the loss of a master, with Spot workers for the peaks.

terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

variable "subnetwork" {
  description = "Subnetwork of the VMs. It needs Private Google Access, since they have no public IPs."
  type        = string
  default     = "default"
}

variable "autoscaling_policy" {
  description = "Full name of an autoscaling policy in the cluster's region, if there is one."
  type        = string
  default     = null
}

resource "dataproc_cluster" "warehouse" {
  provider = sparkfleet
  name     = "warehouse"
  labels   = { team = "data", env = "production" }

  # A resize lets running jobs finish, so an update may take that much longer.
  graceful_decommission_timeout = "1h"
  timeouts {
    update = "90m"
  }

  cluster_config {
    master_config {
      num_instances = 3
      machine_type  = "n2-highmem-4"

      disk_config {
        boot_disk_type    = "pd-ssd"
        boot_disk_size_gb = 200
      }
    }

    worker_config {
      num_instances = 4
      machine_type  = "n2-standard-8"

      disk_config {
        boot_disk_type      = "pd-balanced"
        boot_disk_size_gb   = 100
        num_local_ssds      = 2
        local_ssd_interface = "nvme"
      }
    }

    preemptible_worker_config {
      num_instances  = 4
      preemptibility = "SPOT"

      instance_flexibility_policy {
        instance_selection_list {
          machine_types = ["n2-standard-8", "n2d-standard-8"]
        }
      }
    }

    autoscaling_config {
      policy_uri = var.autoscaling_policy
    }

    gce_cluster_config {
      subnetwork             = var.subnetwork
      internal_ip_only       = true
      service_account_scopes = ["cloud-platform"]
    }

    software_config {
      image_version = "2.2-debian12"

      override_properties = {
        # Spot VMs come and go, so a task may fail more often without being at fault.
        "spark:spark.task.maxFailures" = "10"
      }
    }

    endpoint_config {
      enable_http_port_access = true
    }
  }
}

output "masters" {
  value = dataproc_cluster.warehouse.cluster_config[0].master_config[0].instance_names
}

output "web_pages" {
  value = dataproc_cluster.warehouse.cluster_config[0].endpoint_config[0].http_ports
}
