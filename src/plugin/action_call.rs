//! One call about an action: unpacks the request, asks the engine and packs the reply.

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::sync::mpsc;
use tonic::Status;

use super::codec::unpack;
use super::diagnostics::{wire_diagnostics, wire_text};
use super::isolation::{Answer, isolated, start_isolated};
use super::proto::action_event::{Kind, Progress};
use super::proto::{ActionEvent, ConfigRequest, DiagnosticsReply};
use crate::engine::{Call, DynAction, Result};

pub type Events = BoxStream<'static, Result<ActionEvent, Status>>;

/// An action has nothing to plan, but its plan may know values that validation did not.
pub async fn check(
    rpc: &'static str,
    action: Result<Arc<dyn DynAction>>,
    request: ConfigRequest,
) -> Answer<DiagnosticsReply> {
    isolated(rpc, request.type_name, async move {
        let action = action?;
        let diagnostics = action.check(&unpack(action.schema(), request.config)?);
        Ok(DiagnosticsReply {
            diagnostics: wire_diagnostics(Some(action.schema()), diagnostics),
        })
    })
    .await
}

/// The progress, and then exactly one `completed`: the CLI takes a stream without it for a success.
pub fn invoke(
    action: Result<Arc<dyn DynAction>>,
    call: Result<Call>,
    request: ConfigRequest,
) -> Events {
    let schema = action.as_ref().ok().map(|action| action.schema());
    // The channel closes when the work ends, and drops its call.
    let (sender, mut lines) = mpsc::unbounded_channel::<String>();
    let outcome = start_isolated("InvokeAction", request.type_name, async move {
        let (action, call) = (action?, call?.reporting_progress(sender));
        let config = unpack(action.schema(), request.config)?;
        action.invoke(&call, &config).await;
        Ok(DiagnosticsReply {
            diagnostics: wire_diagnostics(schema, call.take_diagnostics()),
        })
    });
    let progress = stream::poll_fn(move |context| lines.poll_recv(context)).map(move |line| {
        let message = wire_text(schema, &line);
        Kind::Progress(Progress { message })
    });
    let kinds = progress.chain(stream::once(outcome).map(Kind::Completed));
    let events = kinds.map(|kind| ActionEvent { kind: Some(kind) });
    events.map(Ok).boxed()
}
