//! When the process ends, and when it must not.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::proto::controller::Nothing;
use super::proto::controller::grpc_controller_server::GrpcController;
use crate::engine::journal;

const PARENT_CHECK: Duration = Duration::from_millis(500);

/// Cancels its token when the CLI asks us to exit.
pub struct Controller(pub CancellationToken);

#[tonic::async_trait]
impl GrpcController for Controller {
    async fn shutdown(&self, _: Request<Nothing>) -> Result<Response<Nothing>, Status> {
        journal::close();
        self.0.cancel();
        Ok(Response::new(Nothing {}))
    }
}

/// Ctrl-C reaches the CLI's whole process group. Dying of it would orphan the object being made,
/// so we carry on until the CLI sends StopProvider. The handlers hold until the result is dropped.
#[cfg(unix)]
pub fn ignore_interrupts() -> std::io::Result<impl Sized> {
    use tokio::signal::unix::{SignalKind, signal};
    Ok((
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    ))
}

#[cfg(windows)]
pub fn ignore_interrupts() -> std::io::Result<impl Sized> {
    use tokio::signal::windows::{ctrl_break, ctrl_c};
    Ok((ctrl_c()?, ctrl_break()?))
}

/// Resolves at Ctrl-C, `kill` or a closed terminal, from now on.
#[cfg(unix)]
pub fn interrupted() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn interrupted() -> std::io::Result<impl Future<Output = ()>> {
    let mut ctrl_c = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        ctrl_c.recv().await;
    })
}

/// Resolves once the process that is our parent now has gone.
pub fn parent_gone() -> impl Future<Output = ()> {
    let is_there = parent_probe();
    async move {
        loop {
            tokio::time::sleep(PARENT_CHECK).await;
            if !is_there() {
                return;
            }
        }
    }
}

#[cfg(unix)]
fn parent_probe() -> impl Fn() -> bool {
    use std::os::unix::process::parent_id;
    let parent = parent_id();
    move || parent_id() == parent
}

/// The CLI discards what follows the handshake on stdout, and the pipe breaks when it dies.
#[cfg(windows)]
fn parent_probe() -> impl Fn() -> bool {
    use std::io::Write;
    || writeln!(std::io::stdout()).is_ok()
}
