# A TASK fleet of one m5.xlarge, on that cluster.

resource "emr_instance_fleet" "main" {
  provider                  = sparkfleet
  cluster_id                = emr_cluster.main.id
  name                      = var.name
  target_on_demand_capacity = 1

  dynamic "instance_type_configs" {
    for_each = var.edited ? ["m5.xlarge", "m5a.xlarge"] : ["m5.xlarge"]
    content {
      instance_type = instance_type_configs.value
    }
  }
}

output "emr_instance_fleet" {
  value = "${emr_instance_fleet.main.cluster_id}/${emr_instance_fleet.main.id}"
}
