//! Where settings come from, tokens, and the Databricks CLI.

use serde_json::json;
use sparkfleet::sandbox::databricks::{OIDC_TOKEN, TOKEN};

use super::{POOLS, accept, configure, header, log_in, refusal, token, world};
use crate::harness::IdentityServer;

#[test]
fn the_block_wins_over_the_environment_and_that_over_the_profile() {
    let world = world();
    for name in ["from-block", "from-environment", "from-profile"] {
        accept(&world, name);
    }
    let profile = format!(
        "[dev]\nhost = {}\ntoken = from-profile",
        world.sandbox.url()
    );
    world.write(world.home().join(".databrickscfg"), profile);
    world.set_env("DATABRICKS_CONFIG_PROFILE", "dev");
    assert_eq!(token(&log_in(&world)), "from-profile");

    world.set_env("DATABRICKS_TOKEN", "from-environment");
    assert_eq!(token(&log_in(&world)), "from-environment");

    configure(&world, r#"token = "from-block""#);
    assert_eq!(token(&log_in(&world)), "from-block");
}

#[test]
fn values_are_taken_as_people_paste_them() {
    let world = world();
    let from_browser = format!(" {}/compute/clusters?o=1#pools", world.sandbox.url());
    world.set_env("DATABRICKS_HOST", from_browser);
    world.set_env("DATABRICKS_CLIENT_SECRET", "");
    world.set_env("DATABRICKS_WORKSPACE_ID", "1234");
    world.set_env("DATABRICKS_USER_AGENT_EXTRA", "pipeline/7 ");
    world.set_provider(&format!(
        "databricks {{\nhost = \"\"\ntoken = \"{TOKEN}\\n\"\n}}"
    ));

    let step = log_in(&world);
    assert_eq!(token(&step), TOKEN);
    assert_eq!(header(&step, "x-databricks-workspace-id").unwrap(), "1234");
    assert!(
        header(&step, "user-agent")
            .unwrap()
            .ends_with(" pipeline/7")
    );
}

#[test]
fn a_host_without_a_scheme_is_reached_over_tls_and_its_certificate_is_checked() {
    let world = world();
    let server = IdentityServer::start(&world);
    let denial = json!({"error_code": "BAD_REQUEST", "message": "reached over TLS"});
    server.reply("/api/2.0/instance-pools/get", 400, denial);
    world.set_env("DATABRICKS_HOST", server.url.trim_start_matches("https://"));
    world.set_env("DATABRICKS_TOKEN", TOKEN);
    let import = || {
        world.try_import(
            POOLS,
            "databricks_instance_pool.warm[0]",
            "0101-120000-pool1",
        )
    };
    import().says("reached over TLS");

    world.unset_env("SSL_CERT_FILE");
    import().says("certificate");

    world.set_provider("databricks { skip_verify = true }");
    import().says("reached over TLS");
}

#[test]
fn without_credentials_the_error_lists_what_was_tried() {
    let world = world();
    refusal(&world).expect(&[
        "No Databricks credentials",
        "DATABRICKS_HOST",
        "DATABRICKS_TOKEN",
        ".databrickscfg does not exist",
    ]);

    configure(&world, "");
    refusal(&world).expect(&[
        "No Databricks credentials",
        "pat: needs token (DATABRICKS_TOKEN)",
        "oauth-m2m: needs client_id and client_secret",
        "azure-cli: needs a workspace on Azure",
        "databricks-cli: databricks was not found",
        "google-id: needs google_service_account",
        "No profile was read",
    ]);
    assert!(world.sandbox.requests().is_empty());
}

#[test]
fn two_kinds_of_credentials_need_an_auth_type() {
    let world = world();
    configure(&world, &format!("token = \"{TOKEN}\""));
    world.set_env("DATABRICKS_CLIENT_ID", "someone");
    world.set_env("DATABRICKS_CLIENT_SECRET", "something");
    refusal(&world).expect(&[
        "token and client_secret",
        "databricks.token and DATABRICKS_CLIENT_SECRET",
        "auth_type",
    ]);

    world.set_env("DATABRICKS_AUTH_TYPE", "token");
    refusal(&world).expect(&[
        r#"auth_type "token" is not one of pat, oauth-m2m"#,
        "DATABRICKS_AUTH_TYPE",
    ]);

    world.set_env("DATABRICKS_AUTH_TYPE", "pat");
    assert_eq!(token(&log_in(&world)), TOKEN);
}

#[test]
fn variables_that_are_set_for_other_tools_do_not_clash_with_a_token() {
    let world = world();
    configure(&world, &format!("token = \"{TOKEN}\""));
    world.set_env("GOOGLE_CREDENTIALS", "key-for-dataproc.json");
    world.set_env("ARM_TENANT_ID", "a-tenant");
    world.set_env("ARM_USE_MSI", "False");
    assert_eq!(token(&log_in(&world)), TOKEN);
}

#[test]
fn a_malformed_value_is_named_with_its_source() {
    let world = world();
    configure(&world, "");
    world.set_env("DATABRICKS_RATE_LIMIT", "fast");
    refusal(&world).expect(&[r#"DATABRICKS_RATE_LIMIT is "fast""#, "whole number"]);

    world.unset_env("DATABRICKS_RATE_LIMIT");
    configure(&world, r#"profile = "dev""#);
    let profile = "[dev]\nhttp_timeout_seconds = 7200\nskip_verify = maybe";
    world.write(world.home().join(".databrickscfg"), profile);
    refusal(&world).expect(&[r#"skip_verify in the profile "dev""#, "true or false"]);
}

#[test]
fn the_databricks_cli_is_asked_once_for_the_host_or_the_profile() {
    let world = world();
    accept(&world, "from-cli");
    let reply = json!({"access_token": "from-cli", "expiry": "2999-01-02T03:04:05.678+02:00"});
    world.stand_in(
        "databricks",
        &format!("printf '%s|' \"$@\" >> calls; echo '{reply}'"),
    );
    let host = world.sandbox.url();

    configure(&world, "");
    assert_eq!(token(&log_in(&world)), "from-cli");
    assert_eq!(world.read("calls"), format!("auth|token|--host|{host}|"));

    world.remove("calls");
    let profile = format!("[my $team]\nhost = {host}\nauth_type = databricks-cli");
    world.write(world.home().join(".databrickscfg"), profile);
    world.set_provider(r#"databricks { profile = "my $team" }"#);
    assert_eq!(token(&log_in(&world)), "from-cli");
    assert_eq!(world.read("calls"), "auth|token|--profile|my $team|");
}

#[test]
fn a_databricks_cli_that_gives_no_token_is_explained() {
    let world = world();
    configure(&world, "");
    world.stand_in(
        "databricks",
        "echo 'Error: refresh token is invalid' >&2; exit 1",
    );
    refusal(&world).expect(&["databricks auth login", "refresh token is invalid"]);

    let other = world.stand_in("other", "echo half-a-secret");
    world.set_env("DATABRICKS_CLI_PATH", other);
    let errors = refusal(&world);
    assert!(
        !errors
            .expect(&["printed no JSON"])
            .mentions("half-a-secret")
    );
}

#[test]
fn a_refusal_names_the_host_the_method_and_where_each_came_from() {
    let world = world();
    world.set_env("DATABRICKS_CONFIG_PROFILE", "nope");
    refusal(&world).expect(&[r#"DATABRICKS_CONFIG_PROFILE names the profile "nope""#]);

    world.write(
        world.home().join(".databrickscfg"),
        "[nope]\ntoken = stale-token",
    );
    world.set_env("DATABRICKS_HOST", world.sandbox.url());
    refusal(&world).expect(&[
        &format!("{} (from DATABRICKS_HOST)", world.sandbox.url()),
        r#"pat (from token in the profile "nope""#,
    ]);

    world.set_env(
        "DATABRICKS_HOST",
        world
            .sandbox
            .url()
            .replace("127.0.0.1", "accounts.localhost"),
    );
    refusal(&world).expect(&["an account's console", "DATABRICKS_HOST"]);
}

#[test]
fn a_way_of_logging_in_that_we_lack_is_refused_by_name_and_not_passed_over() {
    let world = world();
    world.set_env("DATABRICKS_OIDC_TOKEN", OIDC_TOKEN);
    let editor = format!("metadata_service_url = \"{}/editor\"", world.sandbox.url());
    for (settings, name) in [
        ("username = \"me\"\npassword = \"hunter-two\"", "basic"),
        (&editor, "metadata-service"),
        ("auth_type = \"external-browser\"", "external-browser"),
    ] {
        configure(&world, settings);
        refusal(&world).expect(&[name, "one of pat, oauth-m2m"]);
    }
    assert!(world.sandbox.requests().is_empty());
}
