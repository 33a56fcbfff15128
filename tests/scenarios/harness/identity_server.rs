//! A loopback HTTPS server with canned replies. It stands in for GitHub, Entra ID and Google.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::serve::Listener;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::StatusCode;
use http::request::Parts;
use serde_json::{Value, json};
use sparkfleet::sandbox::Request;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::server::TlsStream;

use super::scratch::Scratch;

pub struct IdentityServer {
    pub url: String,
    script: Arc<Mutex<Script>>,
    _runtime: Runtime,
}

#[derive(Default)]
struct Script {
    /// By path.
    replies: BTreeMap<String, (u16, Value)>,
    requests: Vec<Request>,
}

impl IdentityServer {
    /// Also makes the scratch environment trust the server's certificate.
    pub fn start(scratch: &Scratch) -> Self {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let certificate = identity.cert.der().clone();
        let encoded = BASE64_STANDARD.encode(&certificate);
        let pem = format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n");
        scratch.set_env("SSL_CERT_FILE", scratch.write("roots.pem", pem));

        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(default_provider().into());
        let config = config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let config = config.with_single_cert(vec![certificate], key).unwrap();

        let runtime = Runtime::new().unwrap();
        let tcp = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://{}", tcp.local_addr().unwrap());
        let script = Arc::<Mutex<Script>>::default();
        let router = Router::new().fallback(answer).with_state(script.clone());
        let listener = TlsListener(tcp, Arc::new(config).into());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self {
            url,
            script,
            _runtime: runtime,
        }
    }

    pub fn reply(&self, path: &str, status: u16, body: Value) {
        let replies = &mut self.script.lock().unwrap().replies;
        replies.insert(path.to_owned(), (status, body));
    }

    /// Makes the scratch environment a GitHub Actions job whose OIDC token this is.
    pub fn act_as_github(&self, scratch: &Scratch, id_token: &str) {
        let url = format!("{}/github?api-version=2.0", self.url);
        scratch.set_env("ACTIONS_ID_TOKEN_REQUEST_URL", url);
        scratch.set_env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job-token");
        self.reply("/github", 200, json!({"value": id_token}));
    }

    /// The requests since the last call, of which there must be `N`.
    #[track_caller]
    pub fn take_requests<const N: usize>(&self) -> [Request; N] {
        let requests = std::mem::take(&mut self.script.lock().unwrap().requests);
        requests.try_into().unwrap()
    }
}

async fn answer(
    State(script): State<Arc<Mutex<Script>>>,
    head: Parts,
    body: Bytes,
) -> (StatusCode, String) {
    let mut script = script.lock().unwrap();
    script.requests.push(Request {
        method: head.method.to_string(),
        path: head.uri.path().into(),
        query: head.uri.query().unwrap_or_default().into(),
        headers: head.headers,
        json: serde_json::from_slice(&body).unwrap_or_default(),
        body: body.into(),
    });
    match script.replies.get(head.uri.path()) {
        Some((status, body)) => (StatusCode::from_u16(*status).unwrap(), body.to_string()),
        None => (StatusCode::NOT_FOUND, "no such route".into()),
    }
}

struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = self.0.accept().await.unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
