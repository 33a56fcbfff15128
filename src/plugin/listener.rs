//! Where the CLI connects: a private Unix socket, or loopback TCP where there are none.

use std::io;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

pub struct Listener<S> {
    pub network: &'static str,
    pub address: String,
    pub connections: BoxStream<'static, io::Result<S>>,
}

/// The folder is ours alone, and is removed when it is dropped.
#[cfg(unix)]
pub async fn private() -> io::Result<(Listener<tokio::net::UnixStream>, tempfile::TempDir)> {
    /// A socket's whole path must stay under about 100 bytes.
    const LONGEST_PARENT: usize = 70;

    let wanted =
        std::env::var_os("PLUGIN_UNIX_SOCKET_DIR").map_or_else(std::env::temp_dir, Into::into);
    let parent = if wanted.as_os_str().len() > LONGEST_PARENT {
        "/tmp".into()
    } else {
        wanted
    };
    let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new()
        .prefix("sparkfleet-")
        .permissions(owner_only)
        .tempdir_in(parent)?;
    let path = folder.path().join("grpc");
    let listener = tokio::net::UnixListener::bind(&path)?;
    let accepted = stream::poll_fn(move |context| listener.poll_accept(context).map(Some));
    let connections = accepted.map_ok(|(stream, _)| stream).boxed();
    Ok((
        Listener {
            network: "unix",
            address: path.display().to_string(),
            connections,
        },
        folder,
    ))
}

#[cfg(windows)]
pub async fn private() -> io::Result<(Listener<tokio::net::TcpStream>, ())> {
    let listener = tokio::net::TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?.to_string();
    let accepted = stream::poll_fn(move |context| listener.poll_accept(context).map(Some));
    let connections =
        accepted.and_then(async |(stream, _)| stream.set_nodelay(true).map(|()| stream));
    let listener = Listener {
        network: "tcp",
        address,
        connections: connections.boxed(),
    };
    Ok((listener, ()))
}
