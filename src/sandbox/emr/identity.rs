//! Who may call: the fixed keys, and the sessions that STS hands out.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::error::ApiError;
use super::signature::Signature;
use super::{ACCESS_KEY, ACCOUNT, OTHER_ACCESS_KEY, OTHER_ACCOUNT, SECRET_KEY, WEB_IDENTITY_TOKEN};
use crate::sandbox::{Context, Millis, Refusal, Reply, Request};

#[derive(Default, Serialize, Deserialize)]
pub struct Identities {
    sessions: BTreeMap<String, Session>,
}

/// Temporary credentials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub access_key: String,
    pub secret_key: String,
    pub token: String,
    pub expires: Millis,
    arn: String,
}

pub struct Caller {
    pub account: &'static str,
    pub arn: String,
    pub region: String,
}

impl Identities {
    pub fn open_session(&mut self, role: &str, name: &str, expires: Millis) -> Session {
        let number = self.sessions.len() + 1;
        let session = Session {
            access_key: format!("SANDBOXSESSION{number:06}"),
            secret_key: format!("sandbox-session-secret-{number}"),
            token: format!("sandbox/session+token={number}"),
            expires,
            arn: format!("arn:aws:sts::{ACCOUNT}:assumed-role/{role}/{name}"),
        };
        self.sessions
            .insert(session.access_key.clone(), session.clone());
        session
    }

    pub fn authenticate(
        &self,
        request: &Request,
        service: &str,
        context: &Context,
    ) -> Result<Caller, ApiError> {
        let signature = Signature::of(request)?;
        let token = request.header("x-amz-security-token");
        let account = match signature.access_key {
            OTHER_ACCESS_KEY => OTHER_ACCOUNT,
            _ => ACCOUNT,
        };
        let (secret, arn) = match self.sessions.get(signature.access_key) {
            Some(session) if session.expires <= context.now => {
                return Err(Refusal::ExpiredToken.into());
            }
            Some(session) if token == Some(&session.token) => {
                (&*session.secret_key, session.arn.clone())
            }
            None if [ACCESS_KEY, OTHER_ACCESS_KEY].contains(&signature.access_key)
                && token.is_none() =>
            {
                (SECRET_KEY, format!("arn:aws:iam::{account}:user/sandbox"))
            }
            _ => {
                let message = "The security token included in the request is invalid.";
                return Err(ApiError::new("UnrecognizedClientException", message));
            }
        };
        signature.verify(request, service, secret)?;
        Ok(Caller {
            account,
            arn,
            region: signature.region.into(),
        })
    }

    pub fn serve_sts(
        &mut self,
        action: &str,
        request: &Request,
        context: &Context,
    ) -> Result<Reply, ApiError> {
        let result = match action {
            "GetCallerIdentity" => {
                let Caller { arn, account, .. } = self.authenticate(request, "sts", context)?;
                format!("<Arn>{arn}</Arn><UserId>SANDBOX</UserId><Account>{account}</Account>")
            }
            "AssumeRole" => {
                self.authenticate(request, "sts", context)?;
                self.assume_role(request, context)?
            }
            "AssumeRoleWithWebIdentity" => {
                if request.form_field("WebIdentityToken").as_deref() != Some(WEB_IDENTITY_TOKEN) {
                    return Err(ApiError::new(
                        "InvalidIdentityToken",
                        "The web identity token is not valid.",
                    ));
                }
                self.assume_role(request, context)?
            }
            _ => {
                return Err(ApiError::new(
                    "InvalidAction",
                    "The sandbox does not serve this action.",
                ));
            }
        };
        let body = format!(
            "<{action}Response><{action}Result>{result}</{action}Result></{action}Response>"
        );
        Ok(Reply::text(200, "text/xml", body))
    }

    /// Any role of the sandbox's account can be assumed, and none of another.
    fn assume_role(&mut self, request: &Request, context: &Context) -> Result<String, ApiError> {
        let arn = request.form_field("RoleArn").unwrap_or_default();
        let role = arn.strip_prefix(&format!("arn:aws:iam::{ACCOUNT}:role/"));
        let Some(role) = role.filter(|role| role.split('/').all(is_name)) else {
            return Err(ApiError::new(
                "AccessDenied",
                format!("Not authorized to perform sts:AssumeRole on {arn}"),
            ));
        };
        let name = request
            .form_field("RoleSessionName")
            .filter(|name| is_name(name));
        let name =
            name.ok_or_else(|| ApiError::new("ValidationError", "RoleSessionName is not valid."))?;
        let seconds = request
            .form_field("DurationSeconds")
            .map_or(Ok(3600), |text| text.parse::<Millis>());
        let Ok(seconds @ 900..=43_200) = seconds else {
            return Err(ApiError::new(
                "ValidationError",
                "DurationSeconds must be between 900 and 43200.",
            ));
        };
        Ok(self
            .open_session(role, &name, context.now + seconds * 1000)
            .to_xml())
    }
}

impl Session {
    fn to_xml(&self) -> String {
        let Self {
            access_key,
            secret_key,
            token,
            arn,
            ..
        } = self;
        let expires = Timestamp::from_millisecond(self.expires as i64).unwrap_or(Timestamp::MAX);
        format!(
            "<Credentials><AccessKeyId>{access_key}</AccessKeyId>\
             <SecretAccessKey>{secret_key}</SecretAccessKey><SessionToken>{token}</SessionToken>\
             <Expiration>{expires}</Expiration></Credentials>\
             <AssumedRoleUser><Arn>{arn}</Arn><AssumedRoleId>SANDBOX</AssumedRoleId></AssumedRoleUser>"
        )
    }
}

fn is_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c);
    (1..=64).contains(&text.len()) && text.chars().all(is_allowed)
}
