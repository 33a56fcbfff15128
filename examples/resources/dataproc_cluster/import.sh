#!/bin/sh
# PROJECT/REGION/NAME, REGION/NAME and NAME work too. The provider gives the parts left out.
terraform import dataproc_cluster.reports projects/example/regions/us-central1/clusters/reports
