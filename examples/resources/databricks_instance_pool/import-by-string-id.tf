import {
  provider = sparkfleet
  to       = databricks_instance_pool.warm
  id       = "0101-120000-brick1-pool-abcd1234"
}
