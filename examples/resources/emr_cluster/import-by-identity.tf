import {
  provider = sparkfleet
  to       = emr_cluster.etl
  identity = {
    id     = "j-2ABCDEFGHIJKL"
    region = "us-east-1"
  }
}
