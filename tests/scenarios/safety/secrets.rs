//! No token, key or password reaches the output, even if a server quotes whole requests back.

use std::collections::BTreeSet;

use serde_json::json;
use sparkfleet::sandbox::emr::Emr;
use sparkfleet::sandbox::{Fault, Reply, Request, When, databricks, dataproc, emr};

use super::{address, error_saying, resource};
use crate::harness::{Step, World};
use crate::trials::Kind;

const PASSWORD: &str = "pa\"ss/w+rd =ö";
const WRITE_ONLY_PASSWORD: &str = "written-once-42";
const GOOGLE_CLIENT_SECRET: &str = "GOCSPX-a/b+c";
const JSON_WEB_TOKEN: &str = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJjaSJ9.c2lnbmVk-X_w";

fn config() -> String {
    let image = |block: &str, password: String| {
        format!(
            "{block} {{\nurl = \"registry/image\"\nbasic_auth {{\nusername = \"ci\"\n{password}\n}}\n}}"
        )
    };
    [
        resource(
            Kind::Pool,
            &image(
                "preloaded_docker_image",
                format!("password = {}", json!(PASSWORD)),
            ),
        ),
        resource(
            Kind::Cluster,
            &image(
                "docker_image",
                format!("password_wo = \"{WRITE_ONLY_PASSWORD}\""),
            ),
        ),
        resource(Kind::Policy, ""),
        resource(Kind::Fleet, ""),
        resource(
            Kind::EmrCluster,
            &format!("kerberos_attributes {{\nrealm = \"R\"\nkdc_admin_password_wo = \"{WRITE_ONLY_PASSWORD}\"\n}}"),
        ),
        resource(Kind::Dataproc, ""),
    ]
    .concat()
}

fn traced_world() -> World {
    let world = World::new();
    world.set_env("TF_LOG", "trace");
    world
}

/// Each cloud's login trades one secret for another.
fn log_in_by_exchange(world: &World, google_credentials: serde_json::Value) {
    let url = world.sandbox.url();
    world.write("google.json", google_credentials.to_string());
    world.set_provider(&format!(
        r#"databricks {{
          host          = "{url}"
          client_id     = "{}"
          client_secret = "{}"
        }}
        aws {{
          endpoint = "{url}"
          region   = "us-east-1"
          assume_role_with_web_identity {{
            role_arn           = "arn:aws:iam::123456789012:role/ci"
            web_identity_token = "{}"
          }}
        }}
        google {{
          endpoint    = "{url}"
          project     = "sandbox-project"
          region      = "us-central1"
          credentials = "google.json"
        }}"#,
        databricks::CLIENT_ID,
        databricks::CLIENT_SECRET,
        emr::WEB_IDENTITY_TOKEN,
    ));
}

fn google_user(world: &World) -> serde_json::Value {
    json!({
        "type": "authorized_user",
        "client_id": "client",
        "client_secret": GOOGLE_CLIENT_SECRET,
        "refresh_token": dataproc::REFRESH_TOKEN,
        "token_uri": format!("{}/google/oauth2/token", world.sandbox.url()),
    })
}

fn quotation(request: &Request) -> String {
    let credentials = ["authorization", "x-amz-security-token"]
        .map(|name| request.header(name).unwrap_or_default());
    format!(
        "QUOTED {} {}",
        credentials.join(" "),
        String::from_utf8_lossy(&request.body)
    )
}

fn quote_as_a_refusal(request: &Request) -> Reply {
    Reply::json(400, error_saying(&quotation(request)))
}

/// A throttled request is logged, where a refused one is reported.
fn quote_as_throttling(request: &Request) -> Reply {
    Reply::text(
        429,
        "text/html",
        format!("<pre>{}</pre>", quotation(request)),
    )
}

fn quote_as_a_refused_login(request: &Request) -> Reply {
    let quoted = quotation(request);
    match request.form_field("Action") {
        Some(_) => {
            let error = format!(
                "<Error><Code>InvalidIdentityToken</Code><Message>{}</Message></Error>",
                quoted.replace('&', "&amp;")
            );
            Reply::text(
                400,
                "text/xml",
                format!("<ErrorResponse>{error}</ErrorResponse>"),
            )
        }
        None => Reply::json(
            400,
            json!({"error": "invalid_grant", "error_description": quoted}),
        ),
    }
}

/// The secrets of the config, and each credential that the sandbox saw.
fn secrets(step: &Step) -> BTreeSet<String> {
    let written = [
        PASSWORD,
        WRITE_ONLY_PASSWORD,
        GOOGLE_CLIENT_SECRET,
        JSON_WEB_TOKEN,
        databricks::CLIENT_SECRET,
        dataproc::REFRESH_TOKEN,
        emr::SECRET_KEY,
        emr::WEB_IDENTITY_TOKEN,
    ];
    let sent = step.requests().iter().flat_map(|sent| {
        let basic = sent
            .request
            .header("authorization")
            .and_then(|value| value.strip_prefix("Basic "));
        [
            sent.request.bearer_token(),
            basic,
            sent.request.header("x-amz-security-token"),
        ]
    });
    written
        .into_iter()
        .chain(sent.flatten())
        .map(String::from)
        .collect()
}

/// Only letters and digits count, so that no quoting or escaping can hide a secret from the search.
fn essence(text: &str) -> String {
    let decoded =
        url::form_urlencoded::parse(text.as_bytes()).flat_map(|(name, value)| [name, value]);
    decoded
        .collect::<String>()
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .collect()
}

#[track_caller]
fn assert_no_secret_shows(step: &Step) {
    assert!(
        step.stderr.contains("Call received"),
        "our log is off\n{step}"
    );
    let secrets: Vec<_> = secrets(step).iter().map(|secret| essence(secret)).collect();
    // The CLI quotes the line of config that an error points at, which is not our doing.
    let diagnostics = [step.errors(), step.warnings()];
    let details = diagnostics
        .iter()
        .flat_map(|found| found.iter())
        .flat_map(|found| [&*found.summary, &found.detail]);
    for line in step.stderr.lines().chain(details) {
        let searched = essence(line);
        let leaked = secrets.iter().find(|secret| searched.contains(*secret));
        assert_eq!(leaked, None, "in {line}");
    }
}

#[track_caller]
fn assert_each_error_quotes_and_masks(step: &Step) {
    for kind in Kind::ALL {
        step.errors().about(&address(kind)).expect(&["QUOTED"]);
    }
    step.errors().expect(&["QUOTED", "[redacted]"]);
    assert_no_secret_shows(step);
}

#[test]
fn a_trace_of_logins_creates_and_deletes_holds_no_secret() {
    let world = traced_world();
    log_in_by_exchange(&world, google_user(&world));
    let apply = world.try_apply(&config()).succeeded();
    assert!(secrets(&apply).len() >= 12, "a login was not seen");
    assert_no_secret_shows(&apply);
    assert_no_secret_shows(&world.destroy());
}

#[test]
fn an_api_that_quotes_written_or_exported_credentials_leaks_none() {
    let world = traced_world();
    let session = world
        .sandbox
        .with(|aws: &mut Emr, context| aws.open_session(context.now + 3_600_000));
    let written = world.read("provider.tf");
    let keyless = written.lines().filter(|line| !line.contains("_key"));
    world.write("provider.tf", keyless.collect::<Vec<_>>().join("\n"));
    world.set_env("AWS_ACCESS_KEY_ID", &session.access_key);
    world.set_env("AWS_SECRET_ACCESS_KEY", &session.secret_key);
    world.set_env("AWS_SESSION_TOKEN", &session.token);

    world
        .sandbox
        .inject(When::write().times(4), Fault::Answer(quote_as_throttling));
    world
        .sandbox
        .inject(When::write().always(), Fault::Answer(quote_as_a_refusal));
    let apply = world.apply_error(&config());
    assert!(apply.stderr.contains("<pre>QUOTED"), "{apply}");
    assert_each_error_quotes_and_masks(&apply);
}

#[test]
fn an_api_that_quotes_the_tokens_of_a_login_leaks_none() {
    let world = traced_world();
    log_in_by_exchange(&world, google_user(&world));
    world
        .sandbox
        .inject(When::write().always(), Fault::Answer(quote_as_a_refusal));
    assert_each_error_quotes_and_masks(&world.apply_error(&config()));
}

#[test]
fn googles_default_credentials_are_masked_too() {
    let world = traced_world();
    let url = world.sandbox.url();
    world.write(
        world
            .home()
            .join(".config/gcloud/application_default_credentials.json"),
        google_user(&world).to_string(),
    );
    world.set_env("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT", &url);
    world.set_provider(&format!(
        r#"databricks {{
          host                   = "{url}"
          auth_type              = "google-id"
          google_service_account = "admin@example.com"
        }}
        google {{
          endpoint = "{url}"
          project  = "sandbox-project"
          region   = "us-central1"
        }}"#
    ));
    world.sandbox.inject(
        When::path("/token").always(),
        Fault::Answer(quote_as_a_refused_login),
    );
    // One at a time, or one cloud's login would mask the secrets for the other.
    for kind in [Kind::Pool, Kind::Dataproc] {
        let apply = world.apply_error(&resource(kind, ""));
        apply.errors().expect(&["QUOTED", "[redacted]"]);
        assert_no_secret_shows(&apply);
    }
}

#[test]
fn a_login_service_that_quotes_what_it_was_sent_leaks_nothing() {
    let world = traced_world();
    let workload = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/oidc",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{}/google/sts/token", world.sandbox.url()),
        "credential_source": {"file": world.write("oidc-token", JSON_WEB_TOKEN)},
    });
    for when in [
        When::path("/token"),
        When::operation("AssumeRoleWithWebIdentity"),
    ] {
        world
            .sandbox
            .inject(when.always(), Fault::Answer(quote_as_a_refused_login));
    }
    for google in [google_user(&world), workload] {
        log_in_by_exchange(&world, google);
        // A form spells such a token in another way.
        let awkward = json!(PASSWORD).to_string();
        let token = format!("\"{}\"", emr::WEB_IDENTITY_TOKEN);
        world.write(
            "provider.tf",
            world.read("provider.tf").replace(&token, &awkward),
        );
        assert_each_error_quotes_and_masks(&world.apply_error(&config()));
    }
}
