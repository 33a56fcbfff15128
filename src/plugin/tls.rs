//! Mutual TLS with the one client that started us.

use std::sync::Arc;

use anyhow::Context;
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::client::danger::HandshakeSignatureValid;
use tokio_rustls::rustls::crypto::{
    self, CryptoProvider, WebPkiSupportedAlgorithms, aws_lc_rs, ring,
};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use tokio_rustls::rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use tokio_rustls::rustls::{
    self, CertificateError, DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme,
};

pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// Made for this process alone. The CLI learns it from the handshake line.
    pub certificate: CertificateDer<'static>,
}

impl Tls {
    pub fn for_client(pem: &str) -> anyhow::Result<Self> {
        let provider = Arc::new(quick_starting_crypto());
        let client = Pinned {
            certificate: CertificateDer::from_pem_slice(pem.as_bytes())
                .context("PLUGIN_CLIENT_CERT is not a PEM certificate")?,
            algorithms: provider.signature_verification_algorithms,
        };
        // Both ends have fast code for this curve, and a plan shakes hands three times.
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let certificate = CertificateDer::from(
            CertificateParams::new(["localhost".to_owned()])?.self_signed(&key)?,
        );
        let key = PrivatePkcs8KeyDer::from(key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(Arc::new(client))
            .with_single_cert(vec![certificate.clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self {
            acceptor: Arc::new(config).into(),
            certificate,
        })
    }
}

/// AWS-LC takes 45 to 70 ms to seed its random numbers, and a plan starts the provider three times.
/// So ring does all that needs them. AWS-LC checks the CLI's signature, since ring lacks P-521.
#[expect(
    deprecated,
    reason = "a socket on one machine needs no post-quantum key exchange"
)]
fn quick_starting_crypto() -> CryptoProvider {
    let verifier = aws_lc_rs::default_provider();
    CryptoProvider {
        signature_verification_algorithms: verifier.signature_verification_algorithms,
        // The default prefers P-384, which is slow and takes the CLI a second hello.
        kx_groups: vec![ring::kx_group::X25519, ring::kx_group::SECP256R1],
        ..ring::default_provider()
    }
}

/// Accepts exactly one certificate. The CLI's is a self-signed CA, which the stock verifier refuses.
#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        offered: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        if *offered == self.certificate {
            Ok(ClientCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
