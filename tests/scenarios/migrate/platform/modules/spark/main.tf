variable "names" {
  type = set(string)
}

resource "google_dataproc_cluster" "this" {
  for_each = var.names

  name   = each.key
  region = "us-central1"

  cluster_config {
    dynamic "initialization_action" {
      for_each = ["gs://scripts/setup.sh"]
      content {
        script = initialization_action.value
      }
    }
  }
} # Shared by all teams.

output "masters" {
  value = {
    for name, cluster in google_dataproc_cluster.this :
    name => one(cluster.cluster_config[*].master_config[0].instance_names)
  }
}
