//! Each way to log in, against the sandbox's token services.

use serde_json::{Value, json};
use sparkfleet::sandbox::dataproc::{REFRESH_TOKEN, SUBJECT_TOKEN, TOKEN};
use sparkfleet::sandbox::{Fault, Reply, When};

use super::{cluster, count, create_outside, outside, within};
use crate::harness::{Step, World};

const READ: &str =
    "data \"dataproc_master_config\" \"etl\" {\nprovider = sparkfleet\ncluster = \"etl\"\n}";
const ROBOT: &str = "robot@sandbox-project.iam.gserviceaccount.com";

/// A world with one cluster, whose provider block has no login yet.
fn world() -> World {
    let world = World::new();
    create_outside(&world, json!({"clusterName": "etl"}));
    let url = world.sandbox.url();
    world.set_env("GOOGLE_DATAPROC_CUSTOM_ENDPOINT", format!("{url}/v1/"));
    world.set_env(
        "GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT",
        format!("{url}/v1/"),
    );
    world.set_env("GOOGLE_CLOUD_PROJECT", "sandbox-project");
    world.set_env("GOOGLE_REGION", "us-central1");
    world.set_provider("");
    world
}

fn set_google(world: &World, settings: &str) {
    world.set_provider(&within("google", settings));
}

fn user_file(world: &World, refresh_token: &str) -> Value {
    json!({
        "type": "authorized_user",
        "client_id": "client",
        "client_secret": "client-secret",
        "refresh_token": refresh_token,
        "token_uri": format!("{}/google/oauth2/token", world.sandbox.url()),
    })
}

fn header(step: &Step, name: &str) -> String {
    let read = step
        .requests()
        .iter()
        .rfind(|sent| sent.operation == "clusters.get")
        .unwrap();
    read.request.header(name).unwrap_or_default().to_owned()
}

#[track_caller]
fn assert_reads_as(world: &World, token_start: &str) -> Step {
    let step = world.step(READ, &["plan"]).succeeded();
    let authorization = header(&step, "authorization");
    assert!(
        authorization.starts_with(&format!("Bearer {token_start}")),
        "{authorization}"
    );
    step
}

#[test]
fn each_source_of_credentials_wins_over_the_one_before() {
    let world = world();
    let url = world.sandbox.url();
    world.set_env("GCE_METADATA_HOST", url.trim_start_matches("http://"));
    assert_reads_as(&world, "ya29.instance");

    let mut user = user_file(&world, REFRESH_TOKEN);
    user["quota_project_id"] = json!("users-quota");
    world.write(
        world
            .home()
            .join(".config/gcloud/application_default_credentials.json"),
        user.to_string(),
    );
    assert_eq!(
        header(&assert_reads_as(&world, "ya29.user"), "x-goog-user-project"),
        ""
    );

    let external = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/ci/providers/oidc",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{url}/google/sts/token"),
        "credential_source": {"file": world.write("oidc-token", SUBJECT_TOKEN)},
    });
    world.set_env(
        "GOOGLE_APPLICATION_CREDENTIALS",
        world.write("external.json", external.to_string()),
    );
    assert_reads_as(&world, "ya29.federated");

    let key = outside(&world, |cloud| cloud.create_key(ROBOT).unwrap());
    world.set_env("GOOGLE_CREDENTIALS", key.to_string());
    assert_reads_as(&world, "eyJ");

    world.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", format!("{TOKEN}\n"));
    assert_reads_as(&world, TOKEN);

    let as_windows_saves_it = format!("\u{feff}{key:#}\n").replace('\n', "\r\n");
    world.write(world.home().join("my key.json"), as_windows_saves_it);
    set_google(
        &world,
        "credentials = \"~/my key.json\"\naccess_token = \"\"",
    );
    assert_reads_as(&world, "eyJ");

    set_google(
        &world,
        &format!("credentials = \"~/my key.json\"\naccess_token = \"{TOKEN}\""),
    );
    assert_reads_as(&world, TOKEN);
}

#[test]
fn impersonation_borrows_one_token_and_renews_it_when_it_is_refused() {
    let world = world();
    world.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN);
    set_google(
        &world,
        &format!(
            "impersonate_service_account = \"{ROBOT}\"\nimpersonate_service_account_delegates = [\"via@example.com\"]"
        ),
    );
    let apply = world.try_apply(&cluster("new", "")).succeeded();
    assert_eq!(
        apply.body("iam.generateAccessToken")["delegates"],
        json!(["projects/-/serviceAccounts/via@example.com"])
    );
    assert!(header(&apply, "authorization").contains(ROBOT));
    world.forget_state();

    world
        .sandbox
        .inject(When::operation("clusters.get"), Fault::ExpiredToken);
    assert_eq!(
        count(
            &assert_reads_as(&world, "ya29.robot"),
            "iam.generateAccessToken"
        ),
        2
    );

    world.set_provider("");
    world.set_env("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "stranger@example.com");
    world
        .plan_error(READ)
        .errors()
        .expect(&["act as stranger@example.com", "getAccessToken"]);
}

#[test]
fn a_refused_token_is_renewed_and_a_busy_token_service_is_asked_again() {
    let world = world();
    let impersonated = json!({
        "type": "impersonated_service_account",
        "service_account_impersonation_url": format!("{}/v1/projects/-/serviceAccounts/{ROBOT}:generateAccessToken", world.sandbox.url()),
        "source_credentials": user_file(&world, REFRESH_TOKEN),
    });
    world.set_env("GCLOUD_KEYFILE_JSON", impersonated.to_string());
    assert_reads_as(&world, "ya29.robot");

    world.set_env(
        "GOOGLE_CLOUD_KEYFILE_JSON",
        user_file(&world, REFRESH_TOKEN).to_string(),
    );
    world
        .sandbox
        .inject(When::operation("oauth2.token"), Fault::Unavailable);
    world
        .sandbox
        .inject(When::operation("clusters.get"), Fault::ExpiredToken);
    assert_eq!(
        count(&assert_reads_as(&world, "ya29.user"), "oauth2.token"),
        3
    );
}

#[test]
fn a_refused_login_is_not_repeated_for_each_reader() {
    let world = world();
    let readers = READ.replace("provider =", "count = 5\nprovider =");
    world.set_env(
        "GOOGLE_CREDENTIALS",
        user_file(&world, "revoked").to_string(),
    );
    assert_eq!(count(&world.plan_error(&readers), "oauth2.token"), 1);

    world.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN);
    world.set_env("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "stranger@example.com");
    assert_eq!(
        count(&world.plan_error(&readers), "iam.generateAccessToken"),
        1
    );
}

#[test]
fn the_quota_project_is_sent_only_with_the_override() {
    let world = world();
    world.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN);
    let quota_project = || header(&assert_reads_as(&world, TOKEN), "x-goog-user-project");

    set_google(&world, "billing_project = \"billing\"");
    // Neither stops the plan: the first means false, and the second is another cloud's.
    world.set_env("USER_PROJECT_OVERRIDE", "no");
    world.set_env("DATABRICKS_RATE_LIMIT", "fast");
    assert_eq!(quota_project(), "");
    world.set_env("USER_PROJECT_OVERRIDE", "T");
    assert_eq!(quota_project(), "billing");
    set_google(&world, "");
    assert_eq!(quota_project(), "");

    world.set_env("GOOGLE_CLOUD_QUOTA_PROJECT", "from-shell");
    let message = "Grant the caller the roles/serviceusage.serviceUsageConsumer role";
    let denial = json!({"error": {"status": "PERMISSION_DENIED", "message": message}});
    let denial = Fault::Reply(Reply::json(403, denial));
    world
        .sandbox
        .inject(When::operation("clusters.get"), denial);
    let errors = world.plan_error(READ).errors();
    errors.expect(&[
        message,
        "from-shell, which GOOGLE_CLOUD_QUOTA_PROJECT names",
    ]);
}

#[test]
fn credentials_are_looked_up_at_the_first_request_and_a_failure_names_its_source() {
    let world = world();
    let plan = world.plan(&cluster("new", ""));
    assert!(plan.requests().is_empty() && plan.warnings().is_empty());
    world.plan_error(READ).errors().expect(&[
        "application default credentials",
        "gcloud auth application-default login",
    ]);

    world.set_env("TF_LOG", "trace");
    let cases = [
        ("absent.json".to_owned(), "readable"),
        (
            "{\"private_key\": \"cut-off-secret".to_owned(),
            "not valid JSON",
        ),
        (json!({"web": {}}).to_string(), "service account key"),
        (
            user_file(&world, "revoked-secret").to_string(),
            "invalid_grant",
        ),
    ];
    for (credentials, cause) in cases {
        world.set_env("GOOGLE_CREDENTIALS", credentials);
        let plan = world.plan_error(READ);
        plan.errors().expect(&["GOOGLE_CREDENTIALS", cause]);
        assert!(!plan.stdout.contains("-secret") && !plan.stderr.contains("-secret"));
    }

    world.set_env("GOOGLE_OAUTH_ACCESS_TOKEN", "stale-secret");
    let plan = world.plan_error(READ);
    plan.errors().expect(&["UNAUTHENTICATED", "never renewed"]);
    assert!(!plan.stdout.contains("-secret") && !plan.stderr.contains("-secret"));
}
