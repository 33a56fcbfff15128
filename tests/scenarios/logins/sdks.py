"""Makes one read with a vendor's SDK for each line of input. Arguments: cloud, sandbox URL.

A line holds the variables and the provider settings. The answer is the error, or an empty line.
"""

import json
import logging
import os
import sys
import warnings
from pathlib import Path
from typing import Any

cloud, url = sys.argv[1:]


def aws(settings: dict[str, Any]) -> None:
    import botocore.session

    session = botocore.session.Session(profile=settings.get("profile"))
    for setting, variable in [
        ("shared_config_files", "config_file"),
        ("shared_credentials_files", "credentials_file"),
    ]:
        for path in settings.get(setting, []):
            session.set_config_variable(variable, path)
    session.create_client(
        "sts",
        aws_access_key_id=settings.get("access_key"),
        aws_secret_access_key=settings.get("secret_key"),
        aws_session_token=settings.get("token"),
    ).get_caller_identity()


def databricks(settings: dict[str, Any]) -> None:
    from databricks.sdk import WorkspaceClient
    from databricks.sdk.config import Config
    from databricks.sdk.environments import get_environment_for_hostname

    if os.environ.get("DATABRICKS_CLOUD") == "Azure":
        # It knows Entra ID's application only for a host under an Azure domain.
        azure = get_environment_for_hostname("adb-1.azuredatabricks.net")
        settings["databricks_environment"] = azure
    WorkspaceClient(config=Config(**settings)).clusters.list_zones()


def google(settings: dict[str, Any]) -> None:
    import google.auth
    import requests
    from google.auth.transport.requests import Request
    from google.oauth2 import credentials as user
    from google.oauth2 import service_account

    # It would not heed the token_uri in a person's file.
    user._GOOGLE_OAUTH2_TOKEN_ENDPOINT = f"{url}/google/oauth2/token"
    # It impersonates only at an https URL, and the sandbox has no TLS.
    plain = f"{url}/v1/projects/-/"
    secure = plain.replace("http:", "https:")
    for file in Path.home().rglob("*.json"):
        file.write_text(file.read_text().replace(plain, secure))

    class WithoutTls(requests.adapters.HTTPAdapter):
        def send(self, request: Any, *rest: Any, **options: Any) -> requests.Response:
            request.url = request.url.replace(secure, plain)
            return super().send(request, *rest, **options)

    session = requests.Session()
    session.mount(secure, WithoutTls())
    scopes = ["https://www.googleapis.com/auth/cloud-platform"]
    credentials, _ = google.auth.default(scopes=scopes)
    if isinstance(credentials, service_account.Credentials):
        # As Dataproc's client library does.
        credentials = credentials.with_always_use_jwt_access(True)
        credentials._create_self_signed_jwt(None)
    credentials.refresh(Request(session))
    headers: dict[str, str] = {}
    credentials.apply(headers)
    cluster = "projects/sandbox-project/regions/us-central1/clusters/etl"
    requests.get(f"{url}/v1/{cluster}", headers=headers, timeout=60).raise_for_status()


logging.disable()
warnings.simplefilter("ignore")
for line in sys.stdin:
    variables, written = json.loads(line)
    os.environ.clear()
    os.environ.update(variables)
    try:
        {"aws": aws, "databricks": databricks, "google": google}[cloud](written)
        print(flush=True)
    except Exception as error:  # noqa: BLE001  (the SDKs share no error type)
        print(repr(error).replace("\n", " "), flush=True)
