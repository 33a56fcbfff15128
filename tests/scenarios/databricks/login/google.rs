//! Google ID tokens.

use aws_lc_rs::{encoding::AsDer, rsa, signature::KeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sparkfleet::sandbox::Flavour;
use tokio_rustls::rustls::SignatureScheme;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;

use super::{accept, configure, log_in, refusal, token, world_on};
use crate::harness::{IdentityServer, World};

const ACCOUNT: &str = "deployer@example.iam.gserviceaccount.com";
const ID_TOKEN: &str = "google-id-token";

struct Google {
    world: World,
    server: IdentityServer,
    key_pair: rsa::KeyPair,
}

impl Google {
    fn new() -> Self {
        let world = world_on(Flavour::Gcp);
        accept(&world, ID_TOKEN);
        Self {
            server: IdentityServer::start(&world),
            key_pair: rsa::KeyPair::generate(rsa::KeySize::Rsa2048).unwrap(),
            world,
        }
    }

    fn key_file(&self) -> Value {
        let encoded = BASE64_STANDARD.encode(self.key_pair.as_der().unwrap().as_ref());
        json!({
            "type": "service_account",
            "project_id": "example",
            "client_email": ACCOUNT,
            "private_key_id": "1",
            "private_key": format!("-----BEGIN PRIVATE KEY-----\n{encoded}\n-----END PRIVATE KEY-----\n"),
            "token_uri": format!("{}/token", self.server.url),
        })
    }

    /// The claims of a JWT, once its signature is found to be the key's.
    fn verified_claims(&self, jwt: &str) -> Value {
        let decode = |part| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
        let (message, signature) = jwt.rsplit_once('.').unwrap();
        let mut schemes = default_provider()
            .signature_verification_algorithms
            .mapping
            .iter();
        let rs256 = schemes.find(|(scheme, _)| *scheme == SignatureScheme::RSA_PKCS1_SHA256);
        let key = self.key_pair.public_key().as_ref();
        let verdict =
            rs256.unwrap().1[0].verify_signature(key, message.as_bytes(), &decode(signature));
        assert!(verdict.is_ok(), "the signature is not the key's");
        serde_json::from_slice(&decode(message.split_once('.').unwrap().1)).unwrap()
    }
}

#[test]
fn a_key_as_a_path_or_as_json_gets_an_id_token_for_the_host() {
    let google = Google::new();
    let (world, key) = (&google.world, google.key_file());
    google
        .server
        .reply("/token", 200, json!({"id_token": ID_TOKEN}));

    world.write("key.json", format!("\u{feff}{key:#}"));
    configure(world, r#"google_credentials = "key.json""#);
    assert_eq!(token(&log_in(world)), ID_TOKEN);

    world.set_env("GOOGLE_CREDENTIALS", key.to_string());
    configure(world, r#"auth_type = "google-credentials""#);
    assert_eq!(token(&log_in(world)), ID_TOKEN);

    for request in google.server.take_requests::<2>() {
        let grant_type = request.form_field("grant_type").unwrap();
        assert_eq!(grant_type, "urn:ietf:params:oauth:grant-type:jwt-bearer");
        let claims = google.verified_claims(&request.form_field("assertion").unwrap());
        assert_eq!(claims["iss"], ACCOUNT);
        assert_eq!(claims["aud"], key["token_uri"]);
        assert_eq!(claims["target_audience"], world.sandbox.url());
    }
}

#[test]
fn what_is_not_a_key_is_refused_without_being_quoted() {
    let world = world_on(Flavour::Gcp);
    configure(&world, r#"auth_type = "google-credentials""#);
    for (setting, cause) in [
        (
            r#"{"type": "authorized_user", "x": "hidden"}"#,
            "authorized_user",
        ),
        (r#"{"private_key": "hidden"#, "EOF"),
        ("hidden-in-base64", "nor the path"),
    ] {
        world.set_env("GOOGLE_CREDENTIALS", setting);
        let errors = refusal(&world);
        let error = errors.expect(&["google_credentials is not a service account's key", cause]);
        assert!(!error.mentions("hidden"), "{error:?}");
    }
}

#[test]
fn default_credentials_impersonate_a_service_account() {
    let google = Google::new();
    let (world, server) = (&google.world, &google.server);
    let key = world.write("key.json", google.key_file().to_string());
    world.set_env("GOOGLE_APPLICATION_CREDENTIALS", key);
    world.set_env(
        "GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT",
        format!("{}/v1/", server.url),
    );
    configure(world, r#"google_service_account = "admin@example.com""#);
    let path = "/v1/projects/-/serviceAccounts/admin@example.com:generateIdToken";

    server.reply(path, 200, json!({"token": ID_TOKEN}));
    assert_eq!(token(&log_in(world)), ID_TOKEN);
    let [request] = server.take_requests();
    assert_eq!(
        request.json,
        json!({"audience": world.sandbox.url(), "includeEmail": true})
    );
    assert_eq!(
        google.verified_claims(request.bearer_token().unwrap())["iss"],
        ACCOUNT
    );

    server.reply(
        path,
        403,
        json!({"error": {"code": 403, "message": "Permission denied"}}),
    );
    refusal(world).expect(&["with google-id", "Permission denied", "roles/iam."]);
}
