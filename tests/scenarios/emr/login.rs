//! Each way to log in, seen by which key signs the request.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use sparkfleet::sandbox::emr::{ACCESS_KEY, SECRET_KEY, Session, WEB_IDENTITY_TOKEN};
use sparkfleet::sandbox::{Exchange, Fault, When};

use super::*;
use crate::harness::Step;

const ROLE: &str = "arn:aws:iam::123456789012:role/deploy";
const FAR_OFF: &str = "2099-01-01T00:00:00Z";
const SSO_START_URL: &str = "https://sso.example/start";
/// Named after the SHA-1 of the start URL.
const SSO_CACHE: &str = ".aws/sso/cache/98df91031e87f97bfc088c045be6442dc5d70b2a.json";

/// A world without a provider block, in which every AWS service is the sandbox.
fn world() -> World {
    let world = World::new();
    world.set_provider("");
    world.set_env("AWS_ENDPOINT_URL", world.sandbox.url());
    world.set_env("AWS_REGION", REGION);
    world
}

/// A plan that reads one fleet.
fn read(world: &World) -> Step {
    let core = fleet("name = \"core\"\ntarget_on_demand_capacity = 2");
    world.step(
        &(import_block(FLEET, &import_id(world, "CORE")) + &core),
        &["plan"],
    )
}

#[track_caller]
fn signing_key(world: &World) -> String {
    key_of(read(world).succeeded().requests().last().unwrap())
}

fn key_of(exchange: &Exchange) -> String {
    let header = exchange.request.header("authorization").unwrap();
    header.split(['=', '/']).nth(1).unwrap().to_owned()
}

fn operations(step: &Step) -> Vec<&str> {
    step.requests()
        .iter()
        .map(|exchange| exchange.operation.as_str())
        .collect()
}

fn session(world: &World) -> Session {
    world
        .sandbox
        .with(|emr: &mut Emr, context| emr.open_session(context.now + 3_600_000))
}

fn set_keys(world: &World) {
    world.set_env("AWS_ACCESS_KEY_ID", ACCESS_KEY);
    world.set_env("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
}

fn write_home(world: &World, name: &str, contents: impl AsRef<[u8]>) {
    world.write(world.home().join(name), contents);
}

/// Answers one request on loopback. The thread returns that request's head.
fn serve_once(body: Value) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head = lines.take_while(|line| !line.is_empty()).collect();
        let body = body.to_string();
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        head
    });
    (url, server)
}

#[test]
fn the_block_outranks_its_profile_which_outranks_the_environment_and_then_the_files() {
    let world = world();
    let [default, named, written] = [(); 3].map(|()| session(&world));
    let profile = |name: &str, session: &Session| {
        let Session {
            access_key,
            secret_key,
            token,
            ..
        } = session;
        format!(
            "# saved on Windows\r\n[{name}]\r\naws_access_key_id = {access_key}\r\naws_secret_access_key={secret_key}\r\naws_session_token = {token}\r\n"
        )
    };
    write_home(
        &world,
        ".aws/credentials",
        profile("default", &default) + &profile("named", &named),
    );
    assert_eq!(signing_key(&world), default.access_key);

    world.set_env("AWS_PROFILE", "named");
    assert_eq!(signing_key(&world), named.access_key);

    set_keys(&world);
    assert_eq!(signing_key(&world), ACCESS_KEY);

    world.set_provider(&block("aws", "profile = \"default\""));
    assert_eq!(signing_key(&world), default.access_key);

    let Session {
        access_key,
        secret_key,
        token,
        ..
    } = &written;
    world.set_provider(&block("aws", &format!("profile = \"default\"\naccess_key = \"{access_key}\"\nsecret_key = \"{secret_key}\"\ntoken = \"{token}\"")));
    assert_eq!(signing_key(&world), written.access_key);
}

#[test]
fn a_profile_can_give_the_region_a_role_and_a_process() {
    let world = world();
    world.unset_env("AWS_REGION");
    let printed = json!({"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY});
    world.stand_in("vault", &format!("echo '{printed}'"));
    let config = format!(
        "[profile base]\ncredential_process = vault\n[profile deploy]\nregion = {REGION}\nrole_arn = {ROLE}\nsource_profile = base\n"
    );
    write_home(&world, ".aws/config", config);
    world.set_provider(&block("aws", "profile = \"deploy\""));

    let step = read(&world).succeeded();

    assert_eq!(operations(&step), ["AssumeRole", LIST, WHO_AM_I]);
    assert_eq!(key_of(&step.requests()[0]), ACCESS_KEY);
    assert_ne!(key_of(&step.requests()[1]), ACCESS_KEY);
}

#[test]
fn single_sign_on_uses_the_token_that_the_aws_cli_cached() {
    let world = world();
    let Session {
        access_key,
        secret_key,
        token,
        expires,
        ..
    } = session(&world);
    let issued = json!({"accessKeyId": access_key, "secretAccessKey": secret_key, "sessionToken": token, "expiration": expires});
    let (url, server) = serve_once(json!({"roleCredentials": issued}));
    world.set_env("AWS_ENDPOINT_URL_SSO", url);
    let config = format!(
        "[default]\nsso_start_url = {SSO_START_URL}\nsso_region = {REGION}\nsso_account_id = 123456789012\nsso_role_name = deploy\n"
    );
    write_home(&world, ".aws/config", config);
    write_home(
        &world,
        SSO_CACHE,
        json!({"accessToken": "cached-token", "expiresAt": FAR_OFF}).to_string(),
    );

    assert_eq!(signing_key(&world), access_key);
    assert!(server.join().unwrap().contains("cached-token"));
}

#[test]
fn a_container_gets_its_credentials_from_its_agent() {
    let world = world();
    let Session {
        access_key,
        secret_key,
        token,
        ..
    } = session(&world);
    let (url, server) = serve_once(
        json!({"AccessKeyId": access_key, "SecretAccessKey": secret_key, "Token": token, "Expiration": FAR_OFF}),
    );
    world.set_env("AWS_CONTAINER_CREDENTIALS_FULL_URI", url + "/credentials");
    world.set_env("AWS_CONTAINER_AUTHORIZATION_TOKEN", "pod-token");

    assert_eq!(signing_key(&world), access_key);
    assert!(server.join().unwrap().contains("pod-token"));
}

#[test]
fn a_web_identity_comes_from_the_environment_a_file_or_the_block() {
    let world = world();
    let exchange = ["AssumeRoleWithWebIdentity", LIST, WHO_AM_I];
    world.set_env("AWS_ROLE_ARN", ROLE);
    world.set_env(
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        world.write("token", WEB_IDENTITY_TOKEN),
    );
    assert_eq!(operations(&read(&world).succeeded()), exchange);

    world.write("token", "stale");
    world.write("saved", format!("\u{feff}{WEB_IDENTITY_TOKEN}\r\n"));
    for token in [
        "web_identity_token_file = \"saved\"".to_owned(),
        format!("web_identity_token = \"{WEB_IDENTITY_TOKEN}\""),
    ] {
        world.set_provider(&block("aws.assume_role_with_web_identity", &token));
        assert_eq!(operations(&read(&world).succeeded()), exchange);
    }
}

#[test]
fn roles_are_chained_with_all_their_settings_and_renewed_when_they_expire() {
    let world = world();
    set_keys(&world);
    let first = format!(
        r#"role_arn = "{ROLE}"
        session_name = "ci"
        duration = "1h30m"
        external_id = "a&b=c"
        policy = "{{}}"
        policy_arns = ["arn:aws:iam::aws:policy/ReadOnlyAccess"]
        source_identity = "pipeline"
        tags = {{ team = "data" }}
        transitive_tag_keys = ["team"]"#
    );
    let roles =
        block("assume_role", &first) + &block("assume_role", &format!("role_arn = \"{ROLE}-2\""));
    world.set_provider(&block("aws", &roles));
    world
        .sandbox
        .inject(When::operation(LIST), Fault::ExpiredToken);

    let step = read(&world).succeeded();

    assert_eq!(
        operations(&step),
        [["AssumeRole", "AssumeRole", LIST].repeat(2), vec![WHO_AM_I]].concat()
    );
    let keys: Vec<_> = step.requests().iter().map(key_of).collect();
    assert!(
        keys[0] == ACCESS_KEY
            && keys[1] != keys[0]
            && keys[2] != keys[1]
            && keys[5] != keys[2]
            && keys[6] == keys[5],
        "{keys:?}"
    );
    for (field, value) in [
        ("RoleSessionName", "ci"),
        ("DurationSeconds", "5400"),
        ("ExternalId", "a&b=c"),
        ("Policy", "{}"),
        (
            "PolicyArns.member.1.arn",
            "arn:aws:iam::aws:policy/ReadOnlyAccess",
        ),
        ("SourceIdentity", "pipeline"),
        ("Tags.member.1.Value", "data"),
        ("TransitiveTagKeys.member.1", "team"),
    ] {
        assert_eq!(
            step.requests()[0].request.form_field(field).as_deref(),
            Some(value)
        );
    }
}

#[test]
fn credentials_that_are_due_are_fetched_again_before_emr_refuses_them() {
    let world = world();
    let runs = |expiration: &str| {
        let printed = json!({"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY, "Expiration": expiration});
        world.stand_in("vault", &format!("echo run >> runs\necho '{printed}'"));
        world.write("runs", "");
        // So that there are two requests to sign for EMR, beside the one for STS.
        world
            .sandbox
            .inject(When::operation(LIST), Fault::Unavailable);
        read(&world).succeeded();
        world.read("runs").lines().count()
    };
    write_home(
        &world,
        ".aws/config",
        "[default]\ncredential_process = vault\n",
    );

    assert_eq!(runs(FAR_OFF), 1);
    assert_eq!(runs("2001-01-01T00:00:00Z"), 3);
}

#[test]
fn twenty_fleets_run_a_failing_credential_process_once() {
    let world = world();
    world.stand_in("vault", "echo run >> runs\necho 'it is sealed' >&2\nexit 1");
    write_home(
        &world,
        ".aws/config",
        "[default]\ncredential_process = vault\n",
    );
    let fleets = fleet_on(
        "task",
        "j-FLEETS${count.index}",
        &format!("count = 20\n{}", spot(1)),
    );

    let errors = world.plan(&fleets).try_apply().failed().errors();

    let refused = errors.iter().filter(|error| error.mentions("it is sealed"));
    assert_eq!(refused.count(), 20, "{errors:#?}");
    assert_eq!(world.read("runs"), "run\n");
}

#[test]
fn blank_settings_leave_the_login_to_the_environment() {
    let world = world();
    set_keys(&world);
    let blank = ["region", "profile", "access_key", "secret_key", "endpoint"];
    let blank = blank.map(|name| format!("{name} = \"\"\n"));
    world.set_provider(&block("aws", &blank.concat()));

    assert_eq!(signing_key(&world), ACCESS_KEY);
}

#[test]
fn the_services_own_endpoint_outranks_the_general_one() {
    let (world, general) = (world(), World::new());
    set_keys(&world);
    world.set_env("AWS_ENDPOINT_URL", general.sandbox.url());
    world.set_env("AWS_ENDPOINT_URL_EMR", world.sandbox.url());

    assert_eq!(operations(&read(&world).succeeded()), [LIST]);
    let elsewhere = general.sandbox.requests();
    assert!(elsewhere.len() == 1 && elsewhere[0].operation == WHO_AM_I);
}

#[test]
fn a_login_that_cannot_work_says_why() {
    let world = world();
    let fails_with = |words: &[&str]| {
        read(&world).failed().errors().expect(words);
    };
    fails_with(&["Could not log in to AWS", "no credentials"]);

    set_keys(&world);
    for (settings, words) in [
        ("profile = \"absent\"", "no AWS profile \"absent\""),
        ("access_key = \"ALONE\"", "Set secret_key too"),
        (
            "access_key = \"SANDBOXACCESSKEY\"\nsecret_key = \"wrong\"",
            "InvalidSignatureException",
        ),
        ("endpoint = \"not a url\"", "not a usable URL"),
        (
            "assume_role {\nrole_arn = \"arn:aws:iam::999999999999:role/x\"\n}",
            "Not authorized",
        ),
        (
            "assume_role {\nrole_arn = \"any\"\nduration = \"5m\"\n}",
            "\"15m\" to \"12h\"",
        ),
    ] {
        world.set_provider(&block("aws", settings));
        fails_with(&[words]);
    }

    world.set_provider("");
    world.set_env("AWS_CA_BUNDLE", "missing.pem");
    fails_with(&["CA bundle missing.pem"]);
    world.unset_env("AWS_REGION");
    fails_with(&["No AWS region"]);
}

#[test]
fn no_secret_reaches_a_trace_log_or_an_error() {
    let world = world();
    let Session {
        access_key,
        secret_key,
        token,
        ..
    } = session(&world);
    world.set_env("AWS_ACCESS_KEY_ID", access_key);
    world.set_env("AWS_SECRET_ACCESS_KEY", &secret_key);
    world.set_env("AWS_SESSION_TOKEN", &token);
    world.set_env("TF_LOG", "trace");
    world.set_provider(&block("aws.assume_role", &format!("role_arn = \"{ROLE}\"")));
    let assumed_token = token.replace("=1", "=2");
    let quoting = json!({"__type": "InvalidSignatureException", "message": format!("x-amz-security-token:{assumed_token}")});
    world.sandbox.inject(
        When::operation(LIST),
        Fault::Reply(sparkfleet::sandbox::Reply::json(400, quoting)),
    );

    let failed = read(&world).failed();

    let printed = format!("{}{}", failed.stdout, failed.stderr);
    assert!(
        printed.contains("Calling ListInstanceFleets")
            && printed.contains("x-amz-security-token:[redacted]")
    );
    for secret in [&token, &assumed_token, "sandbox-session-secret"] {
        assert!(!printed.contains(secret), "{secret} was printed");
    }
}
