# A cluster of two m5.xlarge instances. It ends after 30 idle minutes.

variable "emr_service_role" {
  type    = string
  default = "EMR_DefaultRole"
}

variable "emr_instance_profile" {
  type    = string
  default = "EMR_EC2_DefaultRole"
}

variable "emr_subnet_id" {
  type    = string
  default = null
}

resource "emr_cluster" "main" {
  provider      = sparkfleet
  name          = var.name
  release_label = "emr-7.5.0"
  applications  = ["Spark"]
  service_role  = var.emr_service_role
  tags          = { step = var.edited ? "edited" : "created" }

  ec2_attributes {
    instance_profile = var.emr_instance_profile
    subnet_id        = var.emr_subnet_id
  }

  master_instance_fleet {
    target_on_demand_capacity = 1
    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }

  # A cluster without one takes no TASK fleet.
  core_instance_fleet {
    target_on_demand_capacity = 1
    instance_type_configs {
      instance_type = "m5.xlarge"
    }
  }

  auto_termination_policy {
    idle_timeout = 1800
  }
}

output "emr_cluster" {
  value = emr_cluster.main.id
}
