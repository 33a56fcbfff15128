//! The outside token that an `external_account` exchanges, from a file or a program.
//!
//! google-cloud-auth sends a file's last line break along, and gives a program none of its inputs.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use google_cloud_auth::credentials::subject_token::{Builder, SubjectToken, SubjectTokenProvider};
use google_cloud_auth::errors::CredentialsError;
use jiff::Timestamp;
use serde_json::Value as Json;
use tokio::process::Command;

use crate::engine::environment::{expand_home, non_blank, read_text, variable};
use crate::model::Secret;

const ALLOW_PROGRAMS: &str = "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES";
const USUAL_TIMEOUT_MILLIS: u64 = 30_000;
const LONGEST_TIMEOUT_MILLIS: u64 = 120_000;

#[derive(Debug)]
pub enum Subject {
    Token(Secret),
    /// A path, and the member that holds the token if the file is JSON.
    File(String, Option<String>),
    Program(Box<Program>),
}

#[derive(Debug)]
pub struct Program {
    command: String,
    timeout: Duration,
    /// Where it keeps its last answer.
    output_file: Option<String>,
    /// By what follows `GOOGLE_EXTERNAL_ACCOUNT_` in their names.
    inputs: [(&'static str, Option<String>); 5],
}

impl Subject {
    /// `None` for the sources that the library reads well: a URL, or AWS.
    pub fn of(account: &Json) -> Option<Self> {
        let text = |json: &Json| json.as_str().and_then(non_blank);
        let source = &account["credential_source"];
        if let Some(path) = text(&source["file"]) {
            let format = &source["format"];
            let member = text(&format["subject_token_field_name"]);
            return Some(Self::File(
                path,
                member.filter(|_| format["type"] == "json"),
            ));
        }
        let program = &source["executable"];
        let millis = program["timeout_millis"].as_u64();
        let millis = millis.map_or(USUAL_TIMEOUT_MILLIS, |it| it.min(LONGEST_TIMEOUT_MILLIS));
        let url = account["service_account_impersonation_url"].as_str();
        let email =
            url.and_then(|url| url.rsplit('/').next()?.strip_suffix(":generateAccessToken"));
        Some(Self::Program(Box::new(Program {
            command: text(&program["command"])?,
            timeout: Duration::from_millis(millis),
            output_file: text(&program["output_file"]),
            inputs: [
                ("AUDIENCE", text(&account["audience"])),
                ("TOKEN_TYPE", text(&account["subject_token_type"])),
                ("INTERACTIVE", Some("0".into())),
                ("OUTPUT_FILE", text(&program["output_file"])),
                ("IMPERSONATED_EMAIL", email.map(String::from)),
            ],
        })))
    }

    pub fn timeout(&self) -> Duration {
        match self {
            Self::Program(program) => program.timeout,
            _ => Duration::ZERO,
        }
    }

    async fn fetch(&self) -> Result<Secret> {
        match self {
            Self::Token(token) => Ok(token.clone()),
            Self::Program(program) => program.token().await,
            Self::File(path, member) => {
                let text = read_text(&expand_home(path))
                    .with_context(|| format!("the token file {path} cannot be read"))?;
                let token = match member {
                    Some(member) => parsed(text.as_bytes())[member].as_str().and_then(non_blank),
                    None => non_blank(&text),
                };
                let token = token.with_context(|| format!("the file {path} holds no token"))?;
                Ok(Secret::new(token))
            }
        }
    }
}

impl SubjectTokenProvider for Subject {
    type Error = CredentialsError;

    async fn subject_token(&self) -> Result<SubjectToken, CredentialsError> {
        match self.fetch().await {
            Ok(token) => Ok(Builder::new(token.expose()).build()),
            Err(cause) => Err(CredentialsError::from_msg(false, format!("{cause:#}"))),
        }
    }
}

impl Program {
    async fn token(&self) -> Result<Secret> {
        ensure!(
            variable(ALLOW_PROGRAMS).as_deref() == Some("1"),
            "it runs a program, which needs {ALLOW_PROGRAMS}=1"
        );
        if let Some(kept) = self.kept_token() {
            return Ok(kept);
        }
        let mut words = self.command.split_whitespace();
        let name = words.next().unwrap_or_default();
        let mut command = Command::new(name);
        command.args(words).stdin(Stdio::null()).kill_on_drop(true);
        for (input, value) in &self.inputs {
            if let Some(value) = value {
                command.env(format!("GOOGLE_EXTERNAL_ACCOUNT_{input}"), value);
            }
        }
        let output = tokio::time::timeout(self.timeout, command.output()).await;
        let output = output
            .with_context(|| format!("{name} gave no token within its timeout_millis"))?
            .with_context(|| format!("{name} cannot be started"))?;
        let answer = parsed(&output.stdout);
        if !output.status.success() && answer["success"] != false {
            let said = String::from_utf8_lossy(&output.stderr);
            bail!("{name} failed ({}): {}", output.status, said.trim());
        }
        token_in(&answer).with_context(|| format!("{name} gave no token"))
    }

    /// One that does not say when it ends could be of any age.
    fn kept_token(&self) -> Option<Secret> {
        let text = read_text(&expand_home(self.output_file.as_ref()?)).ok()?;
        let answer = parsed(text.as_bytes());
        token_in(&answer)
            .ok()
            .filter(|_| answer["expiration_time"].is_number())
    }
}

/// No error quotes the text, as it may hold a token.
fn parsed(text: &[u8]) -> Json {
    serde_json::from_slice(text).unwrap_or_default()
}

fn token_in(answer: &Json) -> Result<Secret> {
    ensure!(
        answer["success"] != false,
        "{} (code {})",
        answer["message"],
        answer["code"]
    );
    let ends = answer["expiration_time"].as_i64();
    ensure!(
        ends.is_none_or(|ends| ends > Timestamp::now().as_second()),
        "its token has expired"
    );
    let token = answer["id_token"]
        .as_str()
        .or(answer["saml_response"].as_str());
    token
        .map(Secret::new)
        .context("it printed no JSON with an id_token or a saml_response")
}
