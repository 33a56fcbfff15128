#!/bin/sh
# The cluster's id, then the fleet's. Add @REGION for another region than the provider's.
terraform import emr_instance_fleet.task j-2ABCDEFGHIJKL/if-3ABCDEFGHIJKL
