"""Logs in to the sandbox with Databricks' own SDK. Arguments: host, client id, secret."""

import sys

from databricks.sdk import WorkspaceClient
from databricks.sdk.config import Config

host, client_id, client_secret = sys.argv[1:]
discovery_url = f"{host}/oidc/.well-known/oauth-authorization-server"

for login in [
    {"auth_type": "oauth-m2m", "client_secret": client_secret},
    {"auth_type": "file-oidc", "oidc_token_filepath": "id-token"},
]:
    config = Config(
        host=host, discovery_url=discovery_url, client_id=client_id, **login
    )
    assert list(WorkspaceClient(config=config).instance_pools.list()) == []
