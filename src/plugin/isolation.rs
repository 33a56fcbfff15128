//! Keeps a failure or a panic inside the reply to its call.

use tonic::{Response, Status};

use super::diagnostics::wire_diagnostics;
use super::{logs, proto};
use crate::engine::{Error, Result};
use crate::model::Diagnostic;

pub type Answer<T> = Result<Response<T>, Status>;

/// Runs `work` as a task of its own, so that a dropped call cannot cut a write short, and a
/// panic ends only this call.
pub async fn isolated<T: Reply>(
    rpc: &'static str,
    type_name: String,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Answer<T> {
    Ok(Response::new(start_isolated(rpc, type_name, work).await))
}

/// The same, and the work begins before its reply is awaited.
pub fn start_isolated<T: Reply>(
    rpc: &'static str,
    type_name: String,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = T> + Send + 'static {
    let task = tokio::spawn(logs::in_call(rpc, type_name, work));
    async move {
        let outcome = task.await.unwrap_or_else(|ended| {
            Err(match ended.try_into_panic() {
                Ok(panic) => Error::from_panic(&*panic),
                Err(_) => Error::failed("It is shutting down."),
            })
        });
        outcome.unwrap_or_else(|error| {
            let summary = format!("The provider failed in {rpc}");
            let diagnostic = Diagnostic::error(summary, error.detail);
            T::failed(wire_diagnostics(None, diagnostic.into()))
        })
    }
}

pub trait Reply: Send + 'static {
    fn failed(diagnostics: Vec<proto::Diagnostic>) -> Self;
}

macro_rules! replies {
    ($($name:ident),*) => {$(
        impl Reply for proto::$name {
            fn failed(diagnostics: Vec<proto::Diagnostic>) -> Self {
                let mut reply = Self::default();
                reply.diagnostics = diagnostics;
                reply
            }
        }
    )*};
}

replies!(
    ValidateProviderReply,
    DiagnosticsReply,
    ValueReply,
    IdentityReply,
    MoveReply,
    ImportReply,
    ReadReply,
    PlanReply,
    ApplyReply
);

impl Reply for Vec<proto::ListEvent> {
    fn failed(diagnostics: Vec<proto::Diagnostic>) -> Self {
        vec![proto::ListEvent {
            diagnostics,
            ..Default::default()
        }]
    }
}
