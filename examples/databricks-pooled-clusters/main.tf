# A cluster sized for each job. Workers share a warm Spot pool; drivers come from an On-Demand
# one, so that losing a Spot instance never ends a job. A policy holds the clusters to that.

terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

variable "jobs" {
  description = "Each job's range of workers, and the Python packages that it needs."
  type = map(object({
    min_workers = number
    max_workers = number
    packages    = optional(set(string), [])
  }))
  default = {
    ingest   = { min_workers = 2, max_workers = 12 }
    features = { min_workers = 1, max_workers = 6, packages = ["scikit-learn==1.6.1"] }
    reports  = { min_workers = 1, max_workers = 2, packages = ["openpyxl==3.1.5"] }
  }
}

# Naming the Spark version keeps a new runtime release from restarting every cluster.
data "databricks_spark_version" "lts" {
  provider          = sparkfleet
  long_term_support = true
  spark_version     = "3.5.2"
}

data "databricks_node_type" "worker" {
  provider              = sparkfleet
  min_memory_gb         = 16
  local_disk            = true
  photon_worker_capable = true
}

resource "databricks_instance_pool" "workers" {
  provider                              = sparkfleet
  instance_pool_name                    = "job-workers"
  node_type_id                          = data.databricks_node_type.worker.id
  min_idle_instances                    = 2
  max_capacity                          = sum([for job in var.jobs : job.max_workers])
  idle_instance_autotermination_minutes = 15
  preloaded_spark_versions              = [data.databricks_spark_version.lts.id]
  custom_tags                           = { team = "data" }

  aws_attributes {
    availability = "SPOT"
    zone_id      = "us-east-1a"
  }
}

resource "databricks_instance_pool" "drivers" {
  provider                              = sparkfleet
  instance_pool_name                    = "job-drivers"
  node_type_id                          = data.databricks_node_type.worker.id
  max_capacity                          = length(var.jobs)
  idle_instance_autotermination_minutes = 15
  preloaded_spark_versions              = [data.databricks_spark_version.lts.id]
  custom_tags                           = { team = "data" }

  aws_attributes {
    availability = "ON_DEMAND"
    zone_id      = "us-east-1a"
  }
}

# A job that asks for more than this is refused at plan.
resource "databricks_cluster_policy" "jobs" {
  provider = sparkfleet
  name     = "Pooled jobs"

  definition = jsonencode({
    "instance_pool_id"        = { type = "fixed", value = databricks_instance_pool.workers.id }
    "driver_instance_pool_id" = { type = "fixed", value = databricks_instance_pool.drivers.id }
    "autoscale.max_workers"   = { type = "range", maxValue = 20 }
    "autotermination_minutes" = { type = "range", minValue = 10, maxValue = 60 }
    "custom_tags.job"         = { type = "unlimited" }
  })
}

resource "databricks_cluster" "job" {
  for_each = var.jobs

  provider                = sparkfleet
  cluster_name            = each.key
  policy_id               = databricks_cluster_policy.jobs.id
  spark_version           = data.databricks_spark_version.lts.id
  runtime_engine          = "PHOTON"
  instance_pool_id        = databricks_instance_pool.workers.id
  driver_instance_pool_id = databricks_instance_pool.drivers.id
  data_security_mode      = "DATA_SECURITY_MODE_DEDICATED"
  autotermination_minutes = 20
  custom_tags             = { job = each.key }

  autoscale {
    min_workers = each.value.min_workers
    max_workers = each.value.max_workers
  }

  dynamic "library" {
    for_each = each.value.packages
    content {
      pypi {
        package = library.value
      }
    }
  }
}

output "cluster_ids" {
  description = "Each job's cluster, for its existing_cluster_id."
  value       = { for job, cluster in databricks_cluster.job : job => cluster.id }
}
