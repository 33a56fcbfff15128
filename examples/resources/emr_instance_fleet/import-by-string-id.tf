import {
  provider = sparkfleet
  to       = emr_instance_fleet.task
  id       = "j-2ABCDEFGHIJKL/if-3ABCDEFGHIJKL"
}
