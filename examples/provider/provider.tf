terraform {
  required_providers {
    sparkfleet = { source = "terraform.local/local/sparkfleet" }
  }
}

# Credentials come from each cloud's usual environment variables and files.
provider "sparkfleet" {
  databricks {
    host = "https://example.cloud.databricks.com"
  }

  aws {
    region = "us-east-1"
  }

  google {
    project = "example"
    region  = "us-central1"
  }
}
