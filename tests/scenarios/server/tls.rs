//! Only the client that started the plugin may talk to it.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use rcgen::{CertifiedKey, KeyPair};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::harness::{PROVIDER_BINARY, Process, Scratch};

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
const SETTINGS_FRAME: u8 = 4;

type Identity = CertifiedKey<KeyPair>;

pub fn identity() -> Identity {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

pub fn pem(identity: &Identity) -> String {
    let body = BASE64_STANDARD.encode(identity.cert.der());
    format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
}

struct Plugin {
    _process: Process,
    socket: String,
    certificate: CertificateDer<'static>,
}

impl Plugin {
    fn start(scratch: &Scratch, client: &Identity) -> Self {
        let mut command = scratch.command(PROVIDER_BINARY);
        command
            .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5,6");
        let mut process = Process::start(command.env("PLUGIN_CLIENT_CERT", pem(client)));
        let mut line = String::new();
        process.wait_until(|output| {
            line.clone_from(&output.stdout);
            line.ends_with('\n')
        });
        let ["1", "6", "unix", socket, "grpc", certificate] =
            line.trim().split('|').collect::<Vec<_>>()[..]
        else {
            panic!("not a handshake: {line}")
        };
        let certificate = BASE64_STANDARD_NO_PAD.decode(certificate).unwrap().into();
        Self {
            _process: process,
            socket: socket.to_owned(),
            certificate,
        }
    }

    fn answers_over_tls(&self, client: Option<&Identity>) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate.clone()).unwrap();
        let builder = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        let mut config = match client {
            Some(client) => {
                let key = PrivatePkcs8KeyDer::from(client.signing_key.serialize_der());
                builder
                    .with_client_auth_cert(vec![client.cert.der().clone()], key.into())
                    .unwrap()
            }
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        let connection =
            ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
        answers(StreamOwned::new(connection, self.connect()))
    }

    fn connect(&self) -> UnixStream {
        UnixStream::connect(&self.socket).unwrap()
    }
}

fn answers(mut stream: impl Read + Write) -> bool {
    let mut frame = [0; 9];
    stream
        .write_all(PREFACE)
        .and_then(|()| stream.read_exact(&mut frame))
        .is_ok()
        && frame[3] == SETTINGS_FRAME
}

#[test]
fn a_client_without_the_cli_s_certificate_is_refused() {
    let (scratch, cli) = (Scratch::new(), identity());
    let plugin = Plugin::start(&scratch, &cli);
    let _stalled = plugin.connect();

    assert!(!answers(plugin.connect()));
    assert!(!plugin.answers_over_tls(None));
    assert!(!plugin.answers_over_tls(Some(&identity())));
    assert!(plugin.answers_over_tls(Some(&cli)));
}

#[test]
fn a_long_temporary_folder_still_gives_a_socket() {
    let (scratch, cli) = (Scratch::new(), identity());
    let deep = scratch.root().join("deep".repeat(30));
    std::fs::create_dir(&deep).unwrap();
    scratch.set_env("TMPDIR", deep);
    let plugin = Plugin::start(&scratch, &cli);
    assert!(plugin.answers_over_tls(Some(&cli)));
    // The test kills the plugin, which then cannot clean up.
    std::fs::remove_dir_all(std::path::Path::new(&plugin.socket).parent().unwrap()).unwrap();
}

#[test]
fn a_cli_that_lacks_protocol_6_is_told_to_upgrade() {
    let mut command = Scratch::new().command(PROVIDER_BINARY);
    command
        .current_dir("/")
        .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
        .env("PLUGIN_PROTOCOL_VERSIONS", "4,5");
    Process::start(&mut command)
        .finish()
        .failed()
        .says("upgrade the CLI");
}
