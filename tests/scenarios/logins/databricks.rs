//! Beside databricks-sdk. Where we differ, we follow the Go SDK of the official provider.

use serde_json::json;
use sparkfleet::sandbox::databricks::{CLIENT_ID, CLIENT_SECRET, Databricks, OIDC_TOKEN};
use sparkfleet::sandbox::{Context, Exchange, Fault, Reply, When};

use super::canned;
use super::table::{FAILS, Row, Table, refused, row};
use crate::harness::World;

pub const READ: &str = "data \"databricks_zones\" \"all\" {\nprovider = sparkfleet\n}\n";
const PROFILES: &str = ".databrickscfg";

fn table(world: &World) -> Table<'_> {
    world.set_env("PATH", world.root().join("bin"));
    for name in ["DEFAULT", "dev", "environment", "block", "cli", "az"] {
        let grant = |cloud: &mut Databricks, _: &Context| {
            cloud.grant_token(&format!("of-{name}"), u64::MAX)
        };
        world.sandbox.with(grant);
    }
    // A host that serves several workspaces names none.
    let facts = json!({"oidc_endpoint": world.sandbox.url() + "/oidc"});
    let route = When::path("databricks-config").always();
    world.sandbox.inject(route, Fault::Reply(Reply::ok(facts)));
    Table {
        world,
        cloud: "databricks",
        rows: rows(world),
        step: &step,
    }
}

fn step(sent: &Exchange) -> Option<String> {
    let request = &sent.request;
    if let Some(grant) = request.form_field("grant_type") {
        let scope = request.form_field("scope")?;
        let mut scopes: Vec<_> = scope.split(' ').collect();
        scopes.sort();
        let proof = if grant == "client_credentials" {
            "secret"
        } else {
            "OIDC"
        };
        let group = request
            .form_field("assume_group")
            .map(|id| format!(" as {id}"));
        return Some(format!(
            "{proof} for {}{}",
            scopes.join("+"),
            group.unwrap_or_default()
        ));
    }
    if request.path == "/google/metadata" {
        return Some("discovery_url".into());
    }
    let holder = request
        .bearer_token()?
        .strip_prefix("of-")
        .unwrap_or("OAuth");
    Some(match request.header("x-databricks-workspace-id") {
        Some(id) => format!("{holder} in {id}"),
        None => holder.into(),
    })
}

fn rows(world: &World) -> Vec<Row> {
    let host = world.sandbox.url();
    let profile = |name: &str, rest: &str| format!("[{name}]\nhost = {host}\n{rest}\n");
    let two = profile("DEFAULT", "token = of-DEFAULT") + &profile("dev", "token = of-dev");
    let files = |row: Row| row.file(PROFILES, &two);
    let only = |row: Row, keys: &str| row.file(PROFILES, profile("DEFAULT", keys));
    let at = |row: Row, rest: &str| row.env("DATABRICKS_HOST", format!("{host}{rest}"));
    let token = |row: Row| row.env("DATABRICKS_TOKEN", "of-environment");
    let secret = format!("client_id = {CLIENT_ID}\nclient_secret = {CLIENT_SECRET}");
    let from_cli =
        json!({"access_token": "of-cli", "token_type": "Bearer", "expiry": "2099-01-01T00:00:00Z"});
    let cli = |row: Row| row.program("databricks", format!("echo '{from_cli}'"));
    let from_az = json!({"accessToken": "of-az", "tokenType": "Bearer", "expires_on": 4070908800_u64, "expiresOn": "2099-01-01 00:00:00.000000"});
    let az = |row: Row| {
        let row = row.program("az", format!("echo '{from_az}'"));
        row.env("DATABRICKS_CLOUD", "Azure")
    };
    let for_azurerm = |row: Row| {
        let row = row
            .env("ARM_CLIENT_ID", "app")
            .env("ARM_TENANT_ID", "tenant");
        row.env("ARM_CLIENT_SECRET", "for-azurerm")
    };
    let metadata =
        json!({"token_endpoint": format!("{host}/oidc/v1/token"), "authorization_endpoint": host});
    let metadata = canned(world, "metadata", metadata);
    let id_token = world.write("id-token", OIDC_TOKEN);

    vec![
        files(row("the default profile", "DEFAULT")),
        files(row("a variable's profile", "dev")).env("DATABRICKS_CONFIG_PROFILE", "dev"),
        files(row("the block's profile beside a variable's", "dev"))
            .env("DATABRICKS_CONFIG_PROFILE", "DEFAULT")
            .setting("profile", "dev"),
        row("the file's own choice", "dev").file(
            PROFILES,
            two.clone() + "[__settings__]\ndefault_profile = dev",
        ),
        files(refused("a mistyped profile", "\"prdo\"")).env("DATABRICKS_CONFIG_PROFILE", "prdo"),
        at(
            files(refused(
                "a host beside the default profile",
                "No profile was read",
            )),
            "",
        ),
        token(files(refused(
            "a token beside the default profile",
            "No workspace is named",
        ))),
        token(files(row("a token beside a named profile", "environment")))
            .setting("profile", "dev"),
        at(token(row("the block's token", "block")), "").setting("token", "of-block"),
        at(
            token(row("a browser's URL", "environment in 123")),
            "/sql?o=123",
        ),
        at(
            token(row("a URL with both ids", "environment in abc")),
            "/?o=123&w=abc",
        ),
        at(token(row("a URL with no number", "environment")), "/?o=abc"),
        at(
            token(row("a URL beside workspace_id", "environment in 7")),
            "/?o=123",
        )
        .env("DATABRICKS_WORKSPACE_ID", "7"),
        only(
            row("the CLI's word for no workspace", "dev"),
            "token = of-dev\nworkspace_id = none",
        )
        .but_sdk("dev in none"),
        only(
            row("an auth_type in capitals", "dev"),
            "token = of-dev\nauth_type = PAT",
        )
        .but_sdk(FAILS),
        only(row("a secret", "secret for all-apis, OAuth"), &secret),
        only(
            row("a profile's scopes", "secret for clusters+jobs, OAuth"),
            &format!("{secret}\nscopes = jobs, clusters"),
        ),
        only(
            row("a group's role", "secret for all-apis as 42, OAuth"),
            &secret,
        )
        .env("DATABRICKS_GROUP_ID", "42"),
        at(token(refused("a group beside a token", "group_id")), "")
            .env("DATABRICKS_GROUP_ID", "42"),
        only(
            row(
                "a discovery_url",
                "discovery_url, secret for all-apis, OAuth",
            ),
            &secret,
        )
        .setting("discovery_url", metadata),
        only(
            refused("a secret beside a token", "More than one kind"),
            &format!("{secret}\ntoken = of-dev"),
        ),
        only(
            row(
                "a secret that auth_type picks",
                "secret for all-apis, OAuth",
            ),
            &format!("{secret}\ntoken = of-dev"),
        )
        .env("DATABRICKS_AUTH_TYPE", "oauth-m2m"),
        at(
            row(
                "an OIDC token's file and the block's scopes",
                "OIDC for clusters, OAuth",
            ),
            "",
        )
        .env("DATABRICKS_OIDC_TOKEN_FILEPATH", id_token.display())
        .setting("scopes", ["clusters"]),
        at(cli(row("the CLI", "cli")), ""),
        only(
            cli(row("a secret beside the CLI", "secret for all-apis, OAuth")),
            &secret,
        ),
        at(cli(row("the CLI beside an OIDC token", "cli")), "")
            .env("DATABRICKS_OIDC_TOKEN_FILEPATH", id_token.display())
            .but_sdk("OIDC for all-apis, OAuth"),
        at(az(row("az", "az")), ""),
        at(cli(az(row("the CLI beside az", "cli"))), "").but_sdk("az"),
        at(az(row("az beside a CLI that is logged out", "az")), "").program(
            "databricks",
            "echo 'databricks OAuth is not configured for this host' >&2; exit 1",
        ),
        at(
            cli(for_azurerm(row(
                "the CLI beside azurerm's secret, off Azure",
                "cli",
            ))),
            "",
        )
        .but_sdk(FAILS),
    ]
}

#[test]
fn we_log_in_as_the_table_says() {
    table(&World::new()).check_ours(READ);
}

#[test]
fn the_sdk_logs_in_as_the_table_says() {
    table(&World::new()).check_sdk();
}
