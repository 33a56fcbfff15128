# A policy with one rule, which no cluster uses. Making it takes a workspace admin.

resource "databricks_cluster_policy" "main" {
  provider = sparkfleet
  name     = var.name
  definition = jsonencode({
    autotermination_minutes = { type = "fixed", value = var.edited ? 20 : 10 }
  })
}

output "databricks_cluster_policy" {
  value = databricks_cluster_policy.main.id
}
