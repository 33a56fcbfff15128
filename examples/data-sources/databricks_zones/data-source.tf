data "databricks_zones" "all" {
  provider = sparkfleet
}

output "zones" {
  value = data.databricks_zones.all.zones
}
