//! The session of `aws login`, which the AWS CLI keeps in a file and every SDK renews there.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use aws_credential_types::Credentials;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use url::Url;

use crate::emr::endpoint::is_region;
use crate::engine::Op;
use crate::engine::environment::{expand_home, read_text, variable};
use crate::model::mask_from_now_on;
use crate::transport::{Http, Request, base_url, token_service, with_segments};

const RENEWAL_MARGIN: Duration = Duration::from_secs(300);

/// The start of a region's name, and the domain of its partition's sign-in service.
const DOMAINS: [(&str, &str); 3] = [
    ("cn-", "amazonaws.cn"),
    ("us-gov-", "amazonaws-us-gov.com"),
    ("eusc-", "amazonaws-eusc.eu"),
];

pub struct SignIn<'a> {
    pub op: &'a Op,
    pub http: &'a Http,
    pub endpoint: Option<String>,
    /// For a session that names none.
    pub region: &'a str,
}

impl SignIn<'_> {
    pub async fn credentials(&self, session_arn: &str) -> Result<Credentials> {
        let path = cache_file(session_arn);
        let unusable = || format!("the session in {} cannot be used", path.display());
        let text = read_text(&path).with_context(unusable)?;
        let mut session: Json = serde_json::from_str(&text).with_context(unusable)?;
        if expiry(&session).with_context(unusable)? < Timestamp::now() + RENEWAL_MARGIN {
            self.renew(&mut session).await?;
            // The old refresh token is spent, so the AWS CLI needs the new one too.
            save(&path, &session).with_context(|| format!("cannot save {}", path.display()))?;
        }
        let keys = &session["accessToken"];
        Ok(Credentials::new(
            member(keys, "accessKeyId")?,
            member(keys, "secretAccessKey")?,
            Some(member(keys, "sessionToken")?.into()),
            Some(expiry(&session)?.try_into()?),
            "aws login",
        ))
    }

    async fn renew(&self, session: &mut Json) -> Result<()> {
        let url = self.url(session["signInRegion"].as_str().unwrap_or(self.region))?;
        let refresh_token = member(session, "refreshToken")?;
        mask_from_now_on(refresh_token);
        let mut request = Request::post(url.clone()).json(&json!({
            "clientId": member(session, "clientId")?,
            "grantType": "refresh_token",
            "refreshToken": refresh_token,
        }));
        request.set_header("dpop", &proof(member(session, "dpopKey")?, &url)?)?;
        let asked_at = Timestamp::now();
        let reply = token_service::send(self.op, self.http, request).await?.json;

        let seconds = reply["expiresIn"]
            .as_u64()
            .context("the renewal has no expiresIn")?;
        let expires = asked_at.checked_add(Duration::from_secs(seconds))?;
        for name in ["accessKeyId", "secretAccessKey", "sessionToken"] {
            session["accessToken"][name] = member(&reply["accessToken"], name)?.into();
        }
        session["accessToken"]["expiresAt"] = format!("{expires:.0}").into();
        session["refreshToken"] = member(&reply, "refreshToken")?.into();
        Ok(())
    }

    fn url(&self, region: &str) -> Result<Url> {
        ensure!(is_region(region), "{region:?} is not the name of a region");
        let partition = DOMAINS.iter().find(|(start, _)| region.starts_with(start));
        let domain = partition.map_or("aws.amazon.com", |(_, domain)| domain);
        let usual = format!("https://{region}.signin.{domain}");
        let base = base_url(
            "The sign-in endpoint",
            self.endpoint.as_ref().unwrap_or(&usual),
        )?;
        Ok(with_segments(&base, &["v1", "token"])?)
    }
}

fn cache_file(session_arn: &str) -> PathBuf {
    let folder = variable("AWS_LOGIN_CACHE_DIRECTORY").unwrap_or("~/.aws/login/cache".into());
    expand_home(&folder).join(hex::encode(Sha256::digest(session_arn)) + ".json")
}

fn expiry(session: &Json) -> Result<Timestamp> {
    Ok(member(&session["accessToken"], "expiresAt")?.parse()?)
}

fn member<'a>(object: &'a Json, name: &str) -> Result<&'a str> {
    let text = object[name].as_str();
    text.with_context(|| format!("the session has no {name}"))
}

/// Shows that we hold the key to which the refresh token is bound (RFC 9449).
fn proof(key_pem: &str, url: &Url) -> Result<String> {
    let key = PrivateKeyDer::from_pem_slice(key_pem.as_bytes())
        .ok()
        .and_then(|der| {
            EcdsaKeyPair::from_private_key_der(&ECDSA_P256_SHA256_FIXED_SIGNING, der.secret_der())
                .ok()
        });
    let key = key.context("the session's dpopKey is no P-256 key")?;
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    // An uncompressed point: one marker byte, then both coordinates.
    let (x, y) = key.public_key().as_ref()[1..].split_at(32);
    let public = json!({"kty": "EC", "crv": "P-256", "x": encode(x), "y": encode(y)});
    let header = json!({"typ": "dpop+jwt", "alg": "ES256", "jwk": public});
    let claims = json!({
        "jti": uuid::Uuid::new_v4().to_string(),
        "htm": "POST",
        "htu": url.as_str(),
        "iat": Timestamp::now().as_second(),
    });
    let message = [header, claims].map(|part| encode(part.to_string().as_bytes()));
    let message = message.join(".");
    let signature = key.sign(&SystemRandom::new(), message.as_bytes())?;
    Ok(format!("{message}.{}", encode(signature.as_ref())))
}

/// In one step, and for this user's eyes only.
fn save(path: &Path, session: &Json) -> Result<()> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(session.to_string().as_bytes())?;
    file.persist(path)?;
    Ok(())
}
