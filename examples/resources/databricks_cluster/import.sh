#!/bin/sh
terraform import databricks_cluster.shared 0101-120000-abcd1234
