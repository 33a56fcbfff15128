data "databricks_spark_version" "lts" {
  provider          = sparkfleet
  long_term_support = true
}

output "runtime" {
  value = data.databricks_spark_version.lts.id
}
