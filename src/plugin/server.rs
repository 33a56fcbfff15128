//! Serves the CLI that started us.

use std::io::{self, Write};
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use futures_util::{Stream, StreamExt, TryStreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;
use tonic::transport::server::Connected;

use super::lifetime::{Controller, ignore_interrupts, parent_gone};
use super::proto::controller::grpc_controller_server::GrpcControllerServer;
use super::proto::provider_server::ProviderServer;
use super::service::Service;
use super::tls::Tls;
use super::{listener, logs};
use crate::engine::{Error, Provider, journal};
use crate::model::redact;

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const LARGEST_MESSAGE: usize = 256 << 20;
/// So that a client that stalls in its handshake cannot keep the CLI out.
const HANDSHAKES_AT_ONCE: usize = 64;
/// Time for the reply to Shutdown to leave.
const LAST_WORDS: Duration = Duration::from_millis(100);

pub fn started_by_cli() -> bool {
    std::env::var("TF_PLUGIN_MAGIC_COOKIE").is_ok_and(|cookie| cookie == COOKIE)
}

/// Serves the CLI that started us, until it asks us to exit or is gone.
pub fn run(provider: Provider) -> ExitCode {
    block_on(async {
        let versions = std::env::var("PLUGIN_PROTOCOL_VERSIONS").unwrap_or_else(|_| "6".into());
        ensure!(
            versions.split(',').any(|version| version == "6"),
            "this provider needs plugin protocol 6: upgrade the CLI"
        );
        let (_handlers, orphaned) = (ignore_interrupts()?, parent_gone());
        journal::open();
        tokio::select! {
            served = serve_cli(provider) => served,
            () = orphaned => Ok(()),
        }
    })
}

async fn serve_cli(provider: Provider) -> anyhow::Result<()> {
    // The CLI sends no certificate only under TF_DISABLE_PLUGIN_TLS.
    let pem = std::env::var("PLUGIN_CLIENT_CERT")
        .ok()
        .filter(|pem| !pem.is_empty());
    let tls = pem.as_deref().map(Tls::for_client).transpose()?;
    let (listener, _folder) = listener::private().await?;
    let certificate = tls
        .as_ref()
        .map(|tls| BASE64_STANDARD_NO_PAD.encode(&tls.certificate))
        .unwrap_or_default();
    writeln!(
        io::stdout(),
        "1|6|{}|{}|grpc|{certificate}",
        listener.network,
        listener.address
    )?;

    let Some(tls) = tls else {
        return serve(provider, listener.connections).await;
    };
    let handshakes = listener
        .connections
        .map_ok(move |stream| tls.acceptor.accept(stream));
    let trusted = handshakes
        .try_buffer_unordered(HANDSHAKES_AT_ONCE)
        .filter(|accepted| {
            if let Err(error) = accepted {
                tracing::warn!("Refused a connection: {error}");
            }
            std::future::ready(accepted.is_ok())
        });
    serve(provider, trusted).await
}

async fn serve<S>(
    provider: Provider,
    connections: impl Stream<Item = io::Result<S>>,
) -> anyhow::Result<()>
where
    S: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
{
    let shutdown = CancellationToken::new();
    let server = Server::builder()
        .add_service(provider_service(provider)?)
        .add_service(GrpcControllerServer::new(Controller(shutdown.clone())))
        .serve_with_incoming_shutdown(connections, shutdown.cancelled());
    let overdue = async {
        shutdown.cancelled().await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    tokio::select! {
        served = server => Ok(served?),
        () = overdue => Ok(()),
    }
}

pub(super) fn provider_service(provider: Provider) -> anyhow::Result<ProviderServer<Service>> {
    Ok(ProviderServer::new(Service::new(provider)?).max_decoding_message_size(LARGEST_MESSAGE))
}

/// One thread is enough: the CLI does most of a plan's work, and ours is mostly waiting.
pub(super) fn block_on(work: impl Future<Output = anyhow::Result<()>>) -> ExitCode {
    logs::start();
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let outcome = runtime.block_on(work);
        runtime.shutdown_background();
        outcome
    }));
    match outcome {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        // The CLI shows stdout when the handshake fails, and stderr only after this prefix.
        Ok(Err(error)) => println!("{error:#}"),
        Err(panic) => eprintln!("panic: {}", redact(&Error::from_panic(&*panic).detail)),
    }
    ExitCode::FAILURE
}
