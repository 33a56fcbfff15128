import {
  provider = sparkfleet
  to       = databricks_instance_pool.warm

  identity = {
    instance_pool_id = "0101-120000-brick1-pool-abcd1234"
  }
}
