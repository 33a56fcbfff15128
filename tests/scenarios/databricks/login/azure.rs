//! Entra ID logins.

use serde_json::json;
use sparkfleet::sandbox::Flavour;
use sparkfleet::sandbox::databricks::TENANT;

use super::{accept, configure, header, log_in, refusal, token, world_on};
use crate::harness::{IdentityServer, World};

const APP: &str = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d";
const ENTRA_TOKEN: &str = "entra-token";
const RESOURCE_ID: &str =
    "/subscriptions/s/resourceGroups/g/providers/Microsoft.Databricks/workspaces/w";

fn token_path() -> String {
    format!("/{TENANT}/oauth2/v2.0/token")
}

/// An Azure workspace, and an authority that gives out tokens for its tenant.
fn azure(settings: &str) -> (World, IdentityServer) {
    let world = world_on(Flavour::Azure);
    accept(&world, ENTRA_TOKEN);
    configure(&world, settings);
    let entra = IdentityServer::start(&world);
    world.set_env("AZURE_AUTHORITY_HOST", &entra.url);
    let granted = json!({"access_token": ENTRA_TOKEN, "expires_in": 3600});
    entra.reply(&token_path(), 200, granted);
    (world, entra)
}

#[test]
fn a_client_secret_logs_in_to_the_workspaces_own_tenant() {
    let (world, entra) = azure("");
    world.set_env("ARM_CLIENT_ID", "app");
    world.set_env("ARM_CLIENT_SECRET", "s3cret&+~");

    let step = log_in(&world);
    assert_eq!(token(&step), ENTRA_TOKEN);
    assert_eq!(
        header(&step, "x-databricks-azure-sp-management-token"),
        None
    );
    let [request] = entra.take_requests();
    assert_eq!(request.form_field("client_id").unwrap(), "app");
    assert_eq!(request.form_field("client_secret").unwrap(), "s3cret&+~");
    assert_eq!(
        request.form_field("scope").unwrap(),
        format!("{APP}/.default")
    );

    let description = "AADSTS7000215: Invalid client secret s3cret&+~.\r\nTrace ID: 1";
    let refused = json!({"error": "invalid_client", "error_description": description});
    entra.reply(&token_path(), 401, refused);
    let errors = refusal(&world);
    let error = errors.expect(&["with azure-client-secret", "AADSTS7000215"]);
    assert!(!error.mentions("s3cret"), "{error:?}");
}

#[test]
fn a_resource_id_adds_a_management_token_of_the_right_cloud() {
    let (world, entra) = azure(&format!(
        r#"
        azure_client_id             = "app"
        azure_client_secret         = "s3cret"
        azure_tenant_id             = "{TENANT}"
        azure_environment           = "usgovernment"
        azure_workspace_resource_id = "{RESOURCE_ID}"
        "#
    ));
    let step = log_in(&world);
    let sent = |name| header(&step, name).unwrap();
    assert_eq!(
        sent("x-databricks-azure-workspace-resource-id"),
        RESOURCE_ID
    );
    assert_eq!(sent("x-databricks-azure-sp-management-token"), ENTRA_TOKEN);
    let [_, management] = entra.take_requests();
    let scope = management.form_field("scope").unwrap();
    assert_eq!(scope, "https://management.core.usgovcloudapi.net//.default");
}

#[test]
fn a_github_job_trades_its_token_for_an_entra_one() {
    let (world, server) = azure("auth_type = \"github-oidc-azure\"\nazure_client_id = \"app\"");
    server.act_as_github(&world, "github-jwt");

    assert_eq!(token(&log_in(&world)), ENTRA_TOKEN);
    let [github, entra] = server.take_requests();
    assert_eq!(
        github.param("audience").unwrap(),
        "api://AzureADTokenExchange"
    );
    assert_eq!(entra.form_field("client_assertion").unwrap(), "github-jwt");
}

#[test]
fn a_pod_uses_its_workload_identity() {
    let (world, entra) = azure(&format!("azure_workspace_resource_id = {RESOURCE_ID:?}"));
    world.set_env("AZURE_FEDERATED_TOKEN_FILE", world.write("jwt", "pod-jwt"));
    world.set_env("AZURE_CLIENT_ID", "pod");
    world.set_env("AZURE_TENANT_ID", TENANT);

    assert_eq!(token(&log_in(&world)), ENTRA_TOKEN);
    let [request, _] = entra.take_requests();
    assert_eq!(request.form_field("client_id").unwrap(), "pod");
    assert_eq!(request.form_field("client_assertion").unwrap(), "pod-jwt");
}

#[test]
fn a_managed_identity_is_used_on_request() {
    let (world, server) = azure("azure_use_msi = true\nazure_client_id = \"assigned\"");
    world.set_env("IDENTITY_ENDPOINT", format!("{}/identity", server.url));
    world.set_env("IDENTITY_HEADER", "machine-secret");
    let granted = json!({
        "access_token": ENTRA_TOKEN,
        "expires_on": "32472144000",
        "resource": APP,
        "token_type": "Bearer",
    });
    server.reply("/identity", 200, granted);

    assert_eq!(token(&log_in(&world)), ENTRA_TOKEN);
    let [request] = server.take_requests();
    assert_eq!(request.param("resource").unwrap(), APP);
    assert_eq!(request.param("client_id").unwrap(), "assigned");
    assert_eq!(request.header("x-identity-header"), Some("machine-secret"));
}

#[test]
fn the_azure_cli_is_asked_only_for_a_workspace_on_azure() {
    let (world, _entra) = azure("");
    let calls = world.write("calls", "");
    let reply =
        json!({"accessToken": ENTRA_TOKEN, "expires_on": 32472144000_u64, "tokenType": "Bearer"});
    world.stand_in("az", &format!("echo \"$@\" >> {calls:?}; echo '{reply}'"));
    refusal(&world).expect(&["azure-cli: needs a workspace on Azure"]);
    assert_eq!(world.read("calls"), "");

    world.set_env("DATABRICKS_AUTH_TYPE", "azure-cli");
    assert_eq!(token(&log_in(&world)), ENTRA_TOKEN);
    let expected =
        format!("account get-access-token -o json --scope {APP}/.default --tenant {TENANT}\n");
    assert_eq!(world.read("calls"), expected);

    let takes_no_tenant = format!("case \"$*\" in *--tenant*) exit 1;; esac; echo '{reply}'");
    world.stand_in("az", &takes_no_tenant);
    assert_eq!(token(&log_in(&world)), ENTRA_TOKEN);

    world.stand_in("az", "echo 'ERROR: The session has ended.' >&2; exit 1");
    refusal(&world).expect(&["az login", "The session has ended"]);
}

#[test]
fn a_person_whom_az_gives_no_management_token_logs_in_without_one() {
    let (world, _entra) = azure(&format!("azure_workspace_resource_id = {RESOURCE_ID:?}"));
    let reply =
        json!({"accessToken": ENTRA_TOKEN, "expires_on": 32472144000_u64, "tokenType": "Bearer"});
    world.stand_in(
        "az",
        &format!("case \"$*\" in *management*) exit 1;; esac; echo '{reply}'"),
    );

    let step = log_in(&world);

    assert_eq!(token(&step), ENTRA_TOKEN);
    let sent = |name: &str| header(&step, &format!("x-databricks-azure-{name}"));
    assert_eq!(sent("workspace-resource-id").unwrap(), RESOURCE_ID);
    assert_eq!(sent("sp-management-token"), None);
}
