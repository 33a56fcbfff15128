resource "databricks_cluster_policy" "small" {
  provider              = sparkfleet
  name                  = "Small clusters"
  max_clusters_per_user = 2

  definition = jsonencode({
    "spark_version"           = { type = "fixed", value = "16.4.x-scala2.12" }
    "node_type_id"            = { type = "allowlist", values = ["i3.xlarge", "m5.large"] }
    "autoscale.max_workers"   = { type = "range", maxValue = 8 }
    "autotermination_minutes" = { type = "range", minValue = 10, maxValue = 120 }
    "custom_tags.team"        = { type = "unlimited" }
  })

  libraries {
    pypi {
      package = "tqdm==4.67.1"
    }
  }
}
