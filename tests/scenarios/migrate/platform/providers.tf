variable "sandbox" {
  type = map(string)
}

provider "aws" {
  alias                       = "emr"
  region                      = "us-east-1"
  access_key                  = var.sandbox.access_key
  secret_key                  = var.sandbox.secret_key
  skip_metadata_api_check     = true
  skip_credentials_validation = true

  default_tags {
    tags = { owner = "platform" }
  }

  endpoints {
    emr = var.sandbox.url
    iam = var.sandbox.url
    sts = var.sandbox.url
  }
}

provider "google" {
  project                  = var.sandbox.project
  access_token             = var.sandbox.access_token
  dataproc_custom_endpoint = "${var.sandbox.url}/v1/"
  default_labels = {
    cost_center = "42"
  }
}

# Research pays for its own clusters.
provider "google" {
  alias                    = "research"
  project                  = var.sandbox.project
  access_token             = var.sandbox.access_token
  dataproc_custom_endpoint = "${var.sandbox.url}/v1/"
  default_labels           = { cost_center = "7" }
}
