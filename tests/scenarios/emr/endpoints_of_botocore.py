"""Prints [region, fips, dual stack, URL] as botocore resolves it, for each partition."""

import itertools
import json

import botocore.session
from botocore.endpoint_provider import EndpointProvider

loader = botocore.session.get_session().get_component("data_loader")
partitions = loader.load_data("partitions")
provider = EndpointProvider(
    loader.load_service_model("emr", "endpoint-rule-set-1"), partitions
)
regions = [
    partition["outputs"]["implicitGlobalRegion"]
    for partition in partitions["partitions"]
]
cases = []
for region, fips, dual_stack in itertools.product(
    regions, [False, True], [False, True]
):
    endpoint = provider.resolve_endpoint(
        Region=region, UseFIPS=fips, UseDualStack=dual_stack
    )
    cases.append([region, fips, dual_stack, endpoint.url])
print(json.dumps(cases))
