import {
  provider = sparkfleet
  to       = emr_cluster.etl
  id       = "j-2ABCDEFGHIJKL"
}
