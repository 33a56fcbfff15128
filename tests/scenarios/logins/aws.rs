//! Beside botocore and hashicorp/aws.

use std::collections::BTreeMap;

use serde_json::json;
use sparkfleet::sandbox::emr::{CLUSTER_ID, Emr, REGION, Session, WEB_IDENTITY_TOKEN};
use sparkfleet::sandbox::{Context, Exchange};

use super::table::{FAILS, Row, Table, refused, row};
use super::{canned, within};
use crate::harness::{Official, World};

pub const ROLES: &str = "arn:aws:iam::123456789012:role";
pub const FAR_OFF: &str = "2099-01-01T00:00:00Z";
const CONFIG: &str = ".aws/config";
const CREDENTIALS: &str = ".aws/credentials";

type Holders = BTreeMap<&'static str, Session>;

/// A config whose plan reads one fleet.
pub fn read(world: &World) -> String {
    let input = json!({"ClusterId": CLUSTER_ID});
    let list =
        |emr: &mut Emr, context: &Context| emr.call("ListInstanceFleets", REGION, &input, context);
    let listed = world.sandbox.with(list).unwrap();
    let mut fleets = listed["InstanceFleets"].as_array().unwrap().iter();
    let core = fleets.find(|it| it["InstanceFleetType"] == "CORE").unwrap();
    format!(
        r#"
        import {{
          provider = sparkfleet
          to       = emr_instance_fleet.core
          id       = "{CLUSTER_ID}/{}"
        }}
        resource "emr_instance_fleet" "core" {{
          provider                  = sparkfleet
          cluster_id                = "{CLUSTER_ID}"
          name                      = "core"
          target_on_demand_capacity = 2
        }}"#,
        core["Id"].as_str().unwrap()
    )
}

pub fn session(world: &World) -> Session {
    let open = |emr: &mut Emr, _: &Context| emr.open_session(u64::MAX);
    world.sandbox.with(open)
}

/// The access key, the date, the region and so on.
pub fn signed_with(sent: &Exchange) -> Option<Vec<&str>> {
    let (_, scope) = sent.request.header("authorization")?.split_once('=')?;
    Some(scope.split('/').collect())
}

fn with_table(world: &World, check: impl FnOnce(Table)) {
    world.set_env("AWS_ENDPOINT_URL", world.sandbox.url());
    world.set_env("AWS_DEFAULT_REGION", REGION);
    let names = [
        "default",
        "a",
        "b",
        "environment",
        "block",
        "process",
        "container",
    ];
    let holders: Holders = names.map(|name| (name, session(world))).into();
    let step = |sent: &Exchange| {
        let signer = signed_with(sent).map(|scope| {
            let holder = holders.iter().find(|(_, it)| it.access_key == scope[0]);
            holder.map_or("the role", |(name, _)| name)
        });
        let field = |name| sent.request.form_field(name);
        let Some(role) = field("RoleArn") else {
            return signer.map(|signer| format!("{signer} signs"));
        };
        let mut step = format!(
            "{} assumes {}",
            signer.unwrap_or("a token"),
            &role[ROLES.len() + 1..]
        );
        // The Go SDK spells out a default of its own.
        step.extend(
            field("DurationSeconds")
                .filter(|it| it != "900")
                .map(|it| format!(" for {it}s")),
        );
        step.extend(field("ExternalId").map(|id| format!(" as {id}")));
        Some(step)
    };
    check(Table {
        world,
        cloud: "aws",
        rows: rows(world, &holders),
        step: &step,
    });
}

fn rows(world: &World, holders: &Holders) -> Vec<Row> {
    let keys = |name: &str| {
        let Session {
            access_key,
            secret_key,
            token,
            ..
        } = &holders[name];
        format!(
            "aws_access_key_id = {access_key}\naws_secret_access_key = {secret_key}\naws_session_token = {token}\n"
        )
    };
    let three = ["default", "a", "b"].map(|name| format!("[{name}]\n{}", keys(name)));
    let files = |row: Row| row.file(CREDENTIALS, three.concat());
    let in_environment = |row: Row| {
        let held = &holders["environment"];
        row.env("AWS_ACCESS_KEY_ID", &held.access_key)
            .env("AWS_SECRET_ACCESS_KEY", &held.secret_key)
            .env("AWS_SESSION_TOKEN", &held.token)
    };
    let token_file = world
        .write("token", WEB_IDENTITY_TOKEN)
        .display()
        .to_string();
    let in_pod = |row: Row| {
        row.env("AWS_WEB_IDENTITY_TOKEN_FILE", &token_file)
            .env("AWS_ROLE_ARN", format!("{ROLES}/pod"))
    };
    let printed = |name: &str, token: &str| {
        let held = &holders[name];
        json!({"Version": 1, "AccessKeyId": held.access_key, "SecretAccessKey": held.secret_key, token: held.token, "Expiration": FAR_OFF})
    };
    let agent = canned(world, "agent", printed("container", "Token"));
    let in_container = |row: Row| row.env("AWS_CONTAINER_CREDENTIALS_FULL_URI", &agent);
    world.stand_in(
        "vault",
        &format!("echo '{}'", printed("process", "SessionToken")),
    );
    let role =
        |name: &str, rest: &str| format!("[profile {name}]\nrole_arn = {ROLES}/{name}\n{rest}\n");
    let as_deploy =
        |row: Row, config: String| row.file(CONFIG, config).env("AWS_PROFILE", "deploy");
    let (bare, block) = ("[profile bare]\noutput = json\n", &holders["block"]);

    vec![
        refused("nothing at all", "no credentials were found"),
        files(row("the default profile", "default signs")),
        files(row("AWS_PROFILE", "a signs")).env("AWS_PROFILE", "a"),
        files(row("AWS_DEFAULT_PROFILE", "b signs")).env("AWS_DEFAULT_PROFILE", "b"),
        files(row("both profile variables", "a signs"))
            .env("AWS_PROFILE", "a")
            .env("AWS_DEFAULT_PROFILE", "b")
            .but_sdk("b signs"),
        in_environment(files(row("keys beside AWS_PROFILE", "environment signs")))
            .env("AWS_PROFILE", "a"),
        in_environment(refused(
            "keys beside a mistyped AWS_PROFILE",
            "\"prdo\", which AWS_PROFILE",
        ))
        .env("AWS_PROFILE", "prdo"),
        in_pod(refused(
            "a web identity beside a mistyped profile",
            "\"prdo\"",
        ))
        .env("AWS_DEFAULT_PROFILE", "prdo"),
        files(row("half a pair of keys", "default signs"))
            .env("AWS_ACCESS_KEY_ID", "ALONE")
            .but_sdk(FAILS),
        in_environment(files(row("the block's profile beside keys", "a signs")))
            .setting("profile", "a"),
        in_environment(refused(
            "the block's bare profile beside keys",
            "no credentials were found",
        ))
        .file(CONFIG, bare)
        .setting("profile", "bare"),
        in_container(in_pod(in_environment(row(
            "the block's bare profile in a container",
            "container signs",
        ))))
        .file(CONFIG, bare)
        .setting("profile", "bare"),
        in_environment(files(row("the block's keys beside all", "block signs")))
            .setting("profile", "a")
            .setting("access_key", &*block.access_key)
            .setting("secret_key", &*block.secret_key)
            .setting("token", &*block.token),
        in_pod(files(row(
            "a web identity beside files",
            "a token assumes pod, the role signs",
        ))),
        in_pod(in_environment(row(
            "a web identity beside keys",
            "environment signs",
        ))),
        in_container(files(row("a container beside files", "default signs"))),
        files(row("the same profile in both files", "a signs"))
            .file(CONFIG, format!("[profile a]\n{}", keys("b")))
            .env("AWS_PROFILE", "a"),
        files(row("a file that a variable moves", "b signs"))
            .file("moved", format!("[default]\n{}", keys("b")))
            .env(
                "AWS_SHARED_CREDENTIALS_FILE",
                world.home().join("moved").display(),
            ),
        files(row(
            "files that the block moves",
            "b assumes deploy, the role signs",
        ))
        .file("my config", role("deploy", "source_profile = a"))
        .file("my keys", format!("[a]\n{}", keys("b")))
        .setting("profile", "deploy")
        .setting("shared_config_files", ["~/my config"])
        .setting("shared_credentials_files", ["~/my keys"]),
        as_deploy(
            files(row(
                "a profile's role",
                "a assumes deploy for 1800s as partner, the role signs",
            )),
            role(
                "deploy",
                "source_profile = a\nduration_seconds = 1800\nexternal_id = partner",
            ),
        ),
        as_deploy(
            row(
                "two roles after a process",
                "process assumes hub, the role assumes deploy, the role signs",
            ),
            role("deploy", "source_profile = hub")
                + &role("hub", "source_profile = base")
                + "[profile base]\ncredential_process = vault\n",
        ),
        as_deploy(
            row(
                "a role that is its own source",
                "a assumes deploy, the role signs",
            ),
            role("deploy", &format!("source_profile = deploy\n{}", keys("a"))),
        ),
        as_deploy(
            files(row(
                "a source with keys and a role",
                "a assumes hub, the role assumes deploy, the role signs",
            )),
            role("deploy", "source_profile = hub")
                + &role("hub", &format!("source_profile = b\n{}", keys("a"))),
        )
        .but_sdk("a assumes deploy, the role signs"),
        as_deploy(
            row(
                "a role with keys and no source",
                "a assumes deploy, the role signs",
            ),
            role("deploy", &keys("a")),
        )
        .but_sdk(FAILS),
        as_deploy(
            in_container(row(
                "a role for a container",
                "container assumes deploy, the role signs",
            )),
            role("deploy", "credential_source = EcsContainer"),
        ),
        as_deploy(
            row(
                "a profile's web identity",
                "a token assumes deploy, the role signs",
            ),
            role("deploy", &format!("web_identity_token_file = {token_file}")),
        ),
        as_deploy(
            in_container(refused("roles in a circle", "holds no credentials")),
            role("deploy", "source_profile = hub") + &role("hub", "source_profile = deploy"),
        ),
        as_deploy(
            in_container(refused(
                "a missing source",
                "\"gone\", which source_profile",
            )),
            role("deploy", "source_profile = gone"),
        ),
        row("keys beside a process", "a signs")
            .file(
                CONFIG,
                format!("[default]\ncredential_process = vault\n{}", keys("a")),
            )
            .but_sdk("process signs"),
        files(row("the AWS CLI's old retry mode", "default signs"))
            .file(CONFIG, "[default]\nretry_mode = legacy\n"),
        row("a file from Windows", "a signs").file(
            CREDENTIALS,
            format!("; mine\n[default]\n{}", keys("a")).replace('\n', "\r\n"),
        ),
        row("quoted keys", "a signs")
            .file(
                CREDENTIALS,
                format!(
                    "[default]\n{}",
                    keys("a").replace(" = ", " = \"").replace('\n', "\"\n")
                ),
            )
            .but_sdk(FAILS),
    ]
}

#[test]
fn we_sign_as_the_table_says() {
    let world = World::new();
    with_table(&world, |table| table.check_ours(&read(&world)));
}

#[test]
fn botocore_signs_as_the_table_says() {
    with_table(&World::new(), |table| table.check_sdk());
}

#[test]
fn the_official_provider_settles_where_we_differ() {
    let world = World::builder().official(Official::Aws).build();
    let config = r#"data "aws_caller_identity" "me" {}"#;
    // For a profile's role it does not heed `AWS_ENDPOINT_URL`.
    let url = world.sandbox.url();
    let settings = within("endpoints", &format!("iam = {url:?}\nsts = {url:?}"));
    with_table(&world, |table| table.check_official(&settings, config));
}
