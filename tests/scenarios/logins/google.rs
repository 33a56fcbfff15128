//! Beside google-auth and hashicorp/google.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sparkfleet::sandbox::dataproc::{Dataproc, PROJECT, REFRESH_TOKEN, SUBJECT_TOKEN, TOKEN};
use sparkfleet::sandbox::{Context, Exchange};

use super::table::{FAILS, Row, Table, refused, row};
use crate::harness::{Official, World};

pub const READ: &str =
    "data \"dataproc_master_config\" \"etl\" {\nprovider = sparkfleet\ncluster = \"etl\"\n}\n";
pub const ROBOT: &str = "robot@sandbox-project.iam.gserviceaccount.com";
pub const AUDIENCE: &str = "//iam.googleapis.com/locations/global/workforcePools/ci/providers/oidc";
const JWT: &str = "urn:ietf:params:oauth:token-type:jwt";
const GCLOUD: &str = ".config/gcloud/application_default_credentials.json";
const APPLICATION: &str = "GOOGLE_APPLICATION_CREDENTIALS";

/// Makes the cluster that [`READ`] reads, and names its place in the environment.
pub fn prepare(world: &World) {
    let body = json!({"clusterName": "etl"});
    let create = |cloud: &mut Dataproc, context: &Context| cloud.create(&body, context).map(drop);
    world.sandbox.with(create).unwrap();
    world.set_env("GOOGLE_CLOUD_PROJECT", PROJECT);
    world.set_env("GOOGLE_REGION", "us-central1");
}

pub fn person(world: &World, name: &str) -> Value {
    json!({
        "type": "authorized_user",
        "client_id": name,
        "client_secret": "client-secret",
        "refresh_token": REFRESH_TOKEN,
        "token_uri": format!("{}/google/oauth2/token", world.sandbox.url()),
    })
}

pub fn with(mut file: Value, member: &str, value: impl Into<Value>) -> Value {
    file[member] = value.into();
    file
}

fn table(world: &World) -> Table<'_> {
    prepare(world);
    world.set_env(
        "GOOGLE_DATAPROC_CUSTOM_ENDPOINT",
        world.sandbox.url() + "/v1/",
    );
    Table {
        world,
        cloud: "google",
        rows: rows(world),
        step: &step,
    }
}

pub fn step(sent: &Exchange) -> Option<String> {
    let request = &sent.request;
    Some(match sent.operation.as_str() {
        "oauth2.token" => {
            let in_json = request.json["client_id"].as_str().map(String::from);
            in_json
                .or(request.form_field("client_id"))
                .or_else(|| basic_user(sent))?
        }
        "sts.token" => "exchange".into(),
        "iam.generateAccessToken" => format!(
            "borrow for {}",
            request.json["lifetime"].as_str().unwrap_or("3600s")
        ),
        _ => {
            let holder = request
                .bearer_token()?
                .strip_prefix("ya29.")
                .unwrap_or("key");
            let mut step = format!("{} reads", holder.split(['.', '@']).next()?);
            step.extend(
                request
                    .header("x-goog-user-project")
                    .map(|it| format!(" on {it}")),
            );
            step
        }
    })
}

fn basic_user(sent: &Exchange) -> Option<String> {
    let encoded = sent
        .request
        .header("authorization")?
        .strip_prefix("Basic ")?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    pair.split(':').next().map(String::from)
}

fn rows(world: &World) -> Vec<Row> {
    let url = world.sandbox.url();
    let at_home = |name: &str| world.home().join(name).display().to_string();
    let gcloud = |row: Row| row.file(GCLOUD, person(world, "gcloud"));
    let application = |row: Row, file: &Value| {
        row.file("app.json", file)
            .env(APPLICATION, at_home("app.json"))
    };
    let key = world
        .sandbox
        .with(|cloud: &mut Dataproc, _| cloud.create_key(ROBOT).unwrap());
    let key = with(key, "token_uri", format!("{url}/google/oauth2/token"));
    let federated = |source: Value| {
        json!({
            "type": "external_account",
            "audience": AUDIENCE,
            "subject_token_type": JWT,
            "token_url": format!("{url}/google/sts/token"),
            "credential_source": source,
        })
    };
    let borrowing = |file| {
        let call = format!("{url}/v1/projects/-/serviceAccounts/{ROBOT}:generateAccessToken");
        with(file, "service_account_impersonation_url", call)
    };
    let from_file = federated(json!({"file": at_home("token")}));
    let from_json = federated(
        json!({"file": at_home("token"), "format": {"type": "json", "subject_token_field_name": "value"}}),
    );
    let brief = with(
        borrowing(from_file.clone()),
        "service_account_impersonation",
        json!({"token_lifetime_seconds": 900}),
    );

    let answer = json!({"version": 1, "success": true, "token_type": JWT, "id_token": SUBJECT_TOKEN, "expiration_time": 4070908800_u64});
    let needing = |program: &str, inputs: &[(&str, &str)]| {
        let check = |(name, value): &(_, _)| {
            format!("[ \"$GOOGLE_EXTERNAL_ACCOUNT_{name}\" = {value:?} ] && ")
        };
        let checks: String = inputs.iter().map(check).collect();
        world.stand_in(program, &format!("{checks}echo '{answer}'"))
    };
    let kept = at_home("kept");
    let inputs = [
        ("AUDIENCE", AUDIENCE),
        ("TOKEN_TYPE", JWT),
        ("INTERACTIVE", "0"),
        ("OUTPUT_FILE", &kept),
    ];
    let issuer = needing("issuer", &inputs);
    let picky = needing("picky", &[("IMPERSONATED_EMAIL", ROBOT)]);
    let running = |program| {
        borrowing(federated(
            json!({"executable": {"command": program, "output_file": kept}}),
        ))
    };
    let (from_program, from_broken) =
        (running(issuer), running(world.stand_in("broken", "exit 3")));
    let allowed = |row: Row| row.env("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", "1");
    let borrowed = "exchange, borrow for 3600s, robot reads";
    let by_gcloud = with(
        borrowing(json!({"type": "impersonated_service_account"})),
        "source_credentials",
        person(world, "gcloud"),
    );

    vec![
        gcloud(row("gcloud's login", "gcloud, user reads")),
        gcloud(row("gcloud's folder, moved", "moved, user reads"))
            .file(
                "moved/application_default_credentials.json",
                person(world, "moved"),
            )
            .env("CLOUDSDK_CONFIG", at_home("moved"))
            .but_official("gcloud, user reads"),
        application(
            gcloud(row("a variable's file beside gcloud's", "app, user reads")),
            &person(world, "app"),
        ),
        gcloud(refused("a variable's missing file", APPLICATION))
            .env(APPLICATION, at_home("absent.json")),
        application(row("a key", "key reads"), &key),
        gcloud(row("the provider's own variable", "provider, user reads"))
            .env("GOOGLE_CREDENTIALS", person(world, "provider"))
            .but_sdk("gcloud, user reads"),
        gcloud(row("a token's file", "sandbox reads"))
            .file("token", TOKEN)
            .setting("access_token", at_home("token"))
            .but_sdk("gcloud, user reads"),
        row("a login's quota project", "gcloud, user reads")
            .file(
                GCLOUD,
                with(person(world, "gcloud"), "quota_project_id", "mine"),
            )
            .but_sdk("gcloud, user reads on mine"),
        gcloud(row(
            "a variable's quota project",
            "gcloud, user reads on shell",
        ))
        .env("GOOGLE_CLOUD_QUOTA_PROJECT", "shell"),
        row(
            "gcloud's impersonation",
            "gcloud, borrow for 3600s, robot reads",
        )
        .file(GCLOUD, by_gcloud),
        application(
            row("a federated token", "exchange, federated reads"),
            &from_file,
        )
        .file("token", SUBJECT_TOKEN),
        application(
            row(
                "a federated token with a line break",
                "exchange, federated reads",
            ),
            &from_file,
        )
        .file("token", format!("{SUBJECT_TOKEN}\r\n"))
        .but_sdk(FAILS),
        application(
            row("a federated token in JSON", "exchange, federated reads"),
            &from_json,
        )
        .file("token", json!({"value": SUBJECT_TOKEN})),
        application(
            row("a short lifetime", "exchange, borrow for 900s, robot reads"),
            &brief,
        )
        .file("token", SUBJECT_TOKEN),
        application(
            allowed(row("a program that needs its inputs", borrowed)),
            &from_program,
        ),
        // Google documents the variable, and neither of its libraries sets it.
        application(
            allowed(row("a program that needs the account's email", borrowed)),
            &running(picky),
        )
        .but_sdk(FAILS)
        .but_official(FAILS),
        application(
            refused("a program that is not allowed", "ALLOW_EXECUTABLES=1"),
            &from_program,
        ),
        application(
            allowed(refused("a program that fails", "exit status: 3")),
            &from_broken,
        ),
        application(
            allowed(row("a program's kept answer", borrowed)),
            &from_broken,
        )
        .file("kept", answer),
    ]
}

#[test]
fn we_log_in_as_the_table_says() {
    table(&World::new()).check_ours(READ);
}

#[test]
fn google_auth_logs_in_as_the_table_says() {
    table(&World::new()).check_sdk();
}

#[test]
fn the_official_provider_settles_where_we_differ() {
    let world = World::builder().official(Official::Google).build();
    let attributes =
        json!({"id": "etl", "name": "etl", "project": PROJECT, "region": "us-central1"});
    world.seed_state(json!([{
        "mode": "managed", "type": "google_dataproc_cluster", "name": "etl",
        "provider": "provider[\"registry.terraform.io/hashicorp/google\"]",
        "instances": [{"schema_version": 1, "attributes": attributes}],
    }]));
    table(&world).check_official("", "");
}
