//! What the `aws` block's settings do.

use std::os::unix::fs::PermissionsExt;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair,
    UnparsedPublicKey,
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sparkfleet::sandbox::emr::{
    ACCESS_KEY, ACCOUNT, OTHER_ACCESS_KEY, OTHER_ACCOUNT, REGION, SECRET_KEY,
};
use sparkfleet::sandbox::{Fault, When};

use super::aws::{FAR_OFF, ROLES, read, session, signed_with};
use super::{canned, within};
use crate::harness::{IdentityServer, Step, World};

const LIST: &str = "ListInstanceFleets";
const WHO_AM_I: &str = "GetCallerIdentity";

fn world() -> World {
    let world = World::new();
    world.set_env("AWS_ENDPOINT_URL", world.sandbox.url());
    world.set_env("AWS_REGION", REGION);
    world
}

fn world_with_keys(access_key: &str) -> World {
    let world = world();
    world.set_env("AWS_ACCESS_KEY_ID", access_key);
    world.set_env("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
    world
}

fn read_with(world: &World, settings: &str) -> Step {
    world.set_provider(&within("aws", settings));
    world.step(&read(world), &["plan"])
}

fn operations(step: &Step) -> Vec<&str> {
    step.requests()
        .iter()
        .map(|sent| &*sent.operation)
        .collect()
}

fn last_signer(step: &Step) -> &str {
    signed_with(step.requests().last().unwrap()).unwrap()[0]
}

fn role(arn: &str) -> String {
    within("assume_role", &format!("role_arn = {arn}"))
}

#[test]
fn the_account_after_every_role_is_checked_before_emr_is_called() {
    let world = world_with_keys(OTHER_ACCESS_KEY);
    let allowed = format!("allowed_account_ids = [{ACCOUNT}]\nskip_requesting_account_id = true\n");
    let forbidden = format!("forbidden_account_ids = [{OTHER_ACCOUNT:?}]\n");

    for (list, breach) in [
        (&allowed, "is not in allowed"),
        (&forbidden, "is in forbidden"),
    ] {
        let refused = read_with(&world, list).failed();
        refused
            .errors()
            .expect(&[OTHER_ACCOUNT, breach, "the keys in the environment"]);
        assert_eq!(operations(&refused), [WHO_AM_I]);

        let through_role = read_with(&world, &(role(&format!("\"{ROLES}/deploy\"")) + list));
        assert_eq!(
            operations(&through_role.succeeded()),
            ["AssumeRole", WHO_AM_I, LIST]
        );
    }

    world
        .sandbox
        .inject(When::operation(WHO_AM_I).always(), Fault::ExpiredToken);
    let unknown = read_with(&world, &forbidden).failed();
    unknown
        .errors()
        .expect(&["STS did not say", "forbidden_account_ids"]);
    assert!(!operations(&unknown).contains(&LIST));
}

#[test]
fn a_role_without_an_arn_an_empty_list_and_the_account_can_be_skipped() {
    let world = world_with_keys(ACCESS_KEY);
    let settings = role("null")
        + &role("\"\"")
        + "allowed_account_ids = []\nskip_requesting_account_id = true";
    assert_eq!(
        operations(&read_with(&world, &settings).succeeded()),
        [LIST]
    );

    world.unset_env("AWS_ACCESS_KEY_ID");
    let refused = read_with(&world, "skip_metadata_api_check = true").failed();
    refused
        .errors()
        .expect(&["no credentials", "skip_metadata_api_check"]);
}

#[test]
fn endpoints_outrank_the_variables_for_a_profiles_role_too() {
    let (world, other) = (world(), World::new());
    let (url, elsewhere) = (world.sandbox.url(), other.sandbox.url());
    for name in ["", "_EMR", "_STS"] {
        world.set_env(&format!("AWS_ENDPOINT_URL{name}"), &elsewhere);
    }
    world.write(
        "first",
        format!("\u{feff}[default]\nrole_arn = {ROLES}/old\nsource_profile = keys"),
    );
    world.write("second", format!("[default]\nrole_arn = {ROLES}/deploy"));
    world.write(
        "keys",
        format!("[keys]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}"),
    );
    let settings = format!(
        r#"
        shared_config_files      = ["first", "absent", "second"]
        shared_credentials_files = ["keys"]
        sts_region               = "eu-west-1"
        use_fips_endpoint        = true
        user_agent               = ["pipeline/7"]
        endpoint                 = "{elsewhere}"
        endpoints {{ emr = "{url}" }}
        endpoints {{ sts = "{url}" }}"#
    );

    let step = read_with(&world, &settings).succeeded();

    assert_eq!(operations(&step), ["AssumeRole", LIST, WHO_AM_I]);
    assert!(other.sandbox.requests().is_empty());
    let requests = step.requests();
    let regions: Vec<_> = requests
        .iter()
        .map(|sent| signed_with(sent).unwrap()[2])
        .collect();
    assert_eq!(regions, ["eu-west-1", REGION, "eu-west-1"]);
    assert!(
        requests[0]
            .request
            .form_field("RoleArn")
            .unwrap()
            .ends_with("/deploy")
    );
    assert!(
        requests[1]
            .request
            .header("user-agent")
            .unwrap()
            .ends_with(" pipeline/7")
    );
}

#[test]
fn the_blocks_proxy_outranks_the_environments() {
    let world = world_with_keys(ACCESS_KEY);
    // The sandbox answers as the proxy, and the name is never looked up.
    let settings = format!(
        "endpoint = \"http://emr.invalid\"\nhttp_proxy = {:?}",
        world.sandbox.url()
    );

    let step = read_with(&world, &settings).succeeded();

    assert_eq!(operations(&step), [LIST, WHO_AM_I]);
    assert_eq!(
        step.requests()[0].request.header("host"),
        Some("emr.invalid")
    );
}

#[test]
fn a_private_certificate_needs_its_bundle_or_insecure() {
    let world = world_with_keys(ACCESS_KEY);
    let server = IdentityServer::start(&world);
    server.reply(
        "/",
        400,
        json!({"__type": "Seen", "Message": "reached over TLS"}),
    );
    world.unset_env("SSL_CERT_FILE");

    for (setting, words) in [
        ("", "certificate"),
        ("custom_ca_bundle = \"roots.pem\"", "reached over TLS"),
        ("insecure = true", "reached over TLS"),
    ] {
        let settings = format!("endpoint = {:?}\n{setting}", server.url);
        read_with(&world, &settings).errors().expect(&[words]);
    }
}

#[test]
fn tags_that_are_not_known_yet_do_not_stop_a_read() {
    let world = world_with_keys(ACCESS_KEY);
    let later = "resource \"terraform_data\" \"later\" {}";
    world.write("later.tf", later);
    let tags = within("default_tags", "tags = { run = terraform_data.later.id }");
    read_with(&world, &(tags + "retry_mode = terraform_data.later.id")).succeeded();

    let role = read_with(&world, &role("terraform_data.later.id")).failed();
    assert!(role.requests().is_empty());
}

#[test]
fn a_single_sign_on_session_reaches_the_portal_in_endpoints() {
    let world = world();
    let held = session(&world);
    let issued = json!({"accessKeyId": held.access_key, "secretAccessKey": held.secret_key, "sessionToken": held.token, "expiration": 4070908800000_u64});
    let portal = canned(&world, "portal", json!({"roleCredentials": issued}));
    let config = format!(
        "[default]\nsso_session = work\nsso_account_id = {ACCOUNT}\nsso_role_name = deploy\n\
         [sso-session work]\nsso_region = {REGION}\nsso_start_url = https://sso.example/start\n"
    );
    world.write(world.home().join(".aws/config"), config);
    // Named after the SHA-1 of the session's name.
    let cache = world
        .home()
        .join(".aws/sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json");
    world.write(
        cache,
        json!({"accessToken": "cached-token", "expiresAt": FAR_OFF}).to_string(),
    );

    let step = read_with(&world, &within("endpoints", &format!("sso = {portal:?}"))).succeeded();

    assert_eq!(last_signer(&step), held.access_key);
    let asked = &step.requests()[0].request;
    assert_eq!(asked.param("role_name").unwrap(), "deploy");
    assert_eq!(asked.header("x-amz-sso_bearer_token"), Some("cached-token"));
}

#[test]
fn the_session_of_aws_login_is_used_then_renewed_with_proof_of_its_key_and_saved() {
    let world = world();
    let arn = format!("arn:aws:iam::{ACCOUNT}:user/me");
    world.write(
        world.home().join(".aws/config"),
        format!("[default]\nlogin_session = {arn}"),
    );
    read_with(&world, "")
        .failed()
        .errors()
        .expect(&["`aws login`", ".aws/login/cache"]);

    let [old, new] = [(); 2].map(|()| {
        let held = session(&world);
        json!({"accessKeyId": held.access_key, "secretAccessKey": held.secret_key, "sessionToken": held.token})
    });
    let key = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
    let der = key.private_key().as_der().unwrap();
    let pem = format!(
        "-----BEGIN EC PRIVATE KEY-----\n{}\n-----END EC PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(der.as_ref())
    );
    let cache = world.home().join(format!(
        ".aws/login/cache/{}.json",
        hex::encode(Sha256::digest(&arn))
    ));
    let save = |expires: &str| {
        let mut session = json!({"accessToken": old, "clientId": "cli", "refreshToken": "first", "dpopKey": pem, "idToken": "kept"});
        session["accessToken"]["expiresAt"] = expires.into();
        world.write(&cache, session.to_string());
    };
    let service = canned(
        &world,
        "signin",
        json!({"accessToken": new, "expiresIn": 900, "refreshToken": "second"}),
    );
    world.set_env("AWS_ENDPOINT_URL_SIGNIN", &service);

    save(FAR_OFF);
    assert_eq!(
        old["accessKeyId"],
        last_signer(&read_with(&world, "").succeeded())
    );

    save("2001-01-01T00:00:00Z");
    let step = read_with(&world, "").succeeded();
    assert_eq!(new["accessKeyId"], last_signer(&step));
    let renewal = &step.requests()[0].request;
    assert_eq!(
        renewal.json,
        json!({"clientId": "cli", "grantType": "refresh_token", "refreshToken": "first"})
    );

    let (signed, signature) = renewal.header("dpop").unwrap().rsplit_once('.').unwrap();
    let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    let parts: Vec<Value> = signed
        .split('.')
        .map(|part| serde_json::from_slice(&decode(part)).unwrap())
        .collect();
    let [x, y] = ["x", "y"].map(|name| decode(parts[0]["jwk"][name].as_str().unwrap()));
    let named = [vec![4], x, y].concat();
    assert_eq!(named, key.public_key().as_ref());
    let verifier = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, named);
    verifier
        .verify(signed.as_bytes(), &decode(signature))
        .unwrap();
    assert_eq!(parts[1]["htu"], service + "/v1/token");

    let saved: Value = serde_json::from_str(&world.read(&cache)).unwrap();
    assert_eq!(
        [&saved["refreshToken"], &saved["idToken"]],
        ["second", "kept"]
    );
    assert_eq!(
        cache.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(
        operations(&read_with(&world, "").succeeded()),
        [LIST, WHO_AM_I]
    );
}
