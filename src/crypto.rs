//! The cryptography behind every TLS connection.

use tokio_rustls::rustls::crypto::{CryptoProvider, aws_lc_rs, ring};

/// Call before anything opens a connection.
///
/// AWS-LC takes 45 to 70 ms to seed its random numbers, and a plan starts the provider three times.
/// So ring does all that needs them. AWS-LC checks signatures, since the CLI's is on P-521, which
/// ring lacks.
pub fn install() {
    let verifier = aws_lc_rs::default_provider();
    let provider = CryptoProvider {
        signature_verification_algorithms: verifier.signature_verification_algorithms,
        ..ring::default_provider()
    };
    // This fails only if it is there already.
    let _ = provider.install_default();
}
