#!/bin/sh
terraform import databricks_cluster_policy.small 000A1B2C3D4E5F60
