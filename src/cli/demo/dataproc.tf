resource "dataproc_cluster" "reports" {
  provider = sparkfleet
  name     = "reports"

  cluster_config {
    master_config {
      num_instances = 3
      machine_type  = "n2-standard-4"
    }
    worker_config {
      num_instances = 2
    }
  }
}
