#!/bin/sh
# Add @REGION for another region than the provider's.
terraform import emr_cluster.etl j-2ABCDEFGHIJKL
