data "databricks_cluster_policy" "personal" {
  provider = sparkfleet
  name     = "Personal Compute"
}

output "personal_policy_id" {
  value = data.databricks_cluster_policy.personal.id
}
