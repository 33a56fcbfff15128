//! `-debug`: one process that the user starts, and that many CLI runs attach to.

use std::process::ExitCode;

use futures_util::{TryStreamExt, stream};
use serde_json::json;
use tonic::transport::Server;

use super::server::{block_on, provider_service};
use super::{lifetime, listener};
use crate::engine::Provider;

/// Serves the user's own CLI runs until interrupted.
pub fn run_for_debugger(provider: Provider, source: &str) -> ExitCode {
    block_on(async {
        let interrupted = lifetime::interrupted()?;
        let (setting, server) = serve_reattached(provider, source).await?;
        println!("Serving until Ctrl-C. In the shell where you run terraform or tofu, set:\n");
        // A quote in the socket's path would end the shell's string.
        let setting = setting.replace('\'', "\\u0027");
        println!("TF_REATTACH_PROVIDERS='{setting}'");
        tokio::select! {
            served = server => served,
            () = interrupted => Ok(()),
        }
    })
}

/// The value for `TF_REATTACH_PROVIDERS`, and the server that it points at. Dropping the server
/// removes its socket.
pub async fn serve_reattached(
    provider: Provider,
    source: &str,
) -> anyhow::Result<(String, impl Future<Output = anyhow::Result<()>> + use<>)> {
    // A CLI that attaches uses no TLS, so only the folder's mode keeps other users out.
    anyhow::ensure!(
        cfg!(unix),
        "-debug needs Unix sockets: on a port, any local user could act with your credentials. \
         Let the CLI start the provider, and attach your debugger to that process."
    );
    let (mut listener, folder) = listener::private().await?;
    let setting = json!({source: {
        "Protocol": "grpc",
        "ProtocolVersion": 6,
        "Pid": std::process::id(),
        "Test": true,
        "Addr": {"Network": listener.network, "String": listener.address},
    }});
    let server = async move {
        let _folder = folder;
        // The CLI connects wherever it would have started a process. A service for each
        // connection keeps runs, and the aliases within a run, apart.
        while let Some(connection) = listener.connections.try_next().await? {
            let only = stream::iter([std::io::Result::Ok(connection)]);
            // This returns at once, and the connection is served by a task of its own.
            Server::builder()
                .serve_with_incoming(provider_service(provider)?, only)
                .await?;
        }
        Ok(())
    };
    Ok((setting.to_string(), server))
}
