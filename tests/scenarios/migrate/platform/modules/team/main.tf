terraform {
  required_providers {
    aws    = { source = "hashicorp/aws" }
    google = { source = "hashicorp/google" }
  }
}

module "spark" {
  source = "../spark"
  names  = ["genomes", "proteins"]
}

module "fleet" {
  source = "../fleet"
}

output "masters" {
  value = module.spark.masters
}

output "fleet" {
  value = module.fleet.id
}
