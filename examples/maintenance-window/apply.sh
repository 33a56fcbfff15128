#!/bin/sh
# Each merge runs `apply.sh`. A schedule runs `apply.sh window`.
set -eu

export SPARKFLEET_MAX_DISRUPTION=none
if [ "${1:-}" = window ]; then
  SPARKFLEET_MAX_DISRUPTION=restart
fi

terraform plan -input=false -out=tfplan
terraform apply -input=false tfplan
