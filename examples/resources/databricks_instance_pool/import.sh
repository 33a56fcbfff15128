#!/bin/sh
terraform import databricks_instance_pool.warm 0101-120000-brick1-pool-abcd1234
