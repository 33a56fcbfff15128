//! Deadlines, cancellation and waiting.

use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Disruption, Error, ErrorKind, Note, Notes, Result, Transcript};
use crate::model::{Diagnostic, Diagnostics};

/// How long we may still spend, after Ctrl-C or a time-out, finding out what exists.
const GRACE: Duration = Duration::from_secs(10);

/// One call from the CLI: its stop signal, and the diagnostics that it has gathered.
#[derive(Clone, Debug, Default)]
pub struct Call {
    stop: CancellationToken,
    diagnostics: Arc<Mutex<Diagnostics>>,
    module: Arc<str>,
    progress: Option<UnboundedSender<String>>,
    transcript: Option<Arc<Transcript>>,
    /// The setting that forbids writes.
    read_only: Option<Arc<str>>,
}

impl Call {
    pub fn new(stop: CancellationToken) -> Self {
        Self {
            stop,
            diagnostics: Arc::default(),
            module: Arc::default(),
            progress: None,
            transcript: None,
            read_only: None,
        }
    }

    /// Its requests add `module` to their `User-Agent`.
    pub fn for_module(self, module: &str) -> Self {
        let module = module.into();
        Self { module, ..self }
    }

    pub(super) fn read_only_by(self, setting: Option<&str>) -> Self {
        let read_only = setting.map(Arc::from);
        Self { read_only, ..self }
    }

    /// Its waits say how they are getting on. Only an action's call can show that.
    pub fn reporting_progress(self, lines: UnboundedSender<String>) -> Self {
        let progress = Some(lines);
        Self { progress, ..self }
    }

    /// The replies to its reads go into `transcript`.
    pub fn overheard(self, transcript: Arc<Transcript>) -> Self {
        let transcript = Some(transcript);
        Self { transcript, ..self }
    }

    pub fn op(&self, limit: Duration) -> Op {
        Op {
            call: self.clone(),
            limit,
            deadline: Instant::now() + limit,
            grace: None,
            refresh: false,
            notes: Arc::default(),
            unplanned_notes: Arc::default(),
            unread_takeover: false,
            resuming: false,
        }
    }

    pub fn report(&self, diagnostics: impl Into<Diagnostics>) {
        self.diagnostics.lock().0.extend(diagnostics.into().0);
    }

    pub(super) fn has_failed(&self) -> bool {
        self.diagnostics.lock().has_errors()
    }

    pub fn take_diagnostics(&self) -> Diagnostics {
        std::mem::take(&mut self.diagnostics.lock())
    }

    /// Puts the object's id into each summary so far. The CLI shows equal diagnostics only once,
    /// and two objects may have one name.
    pub(super) fn identify(&self, id: &str) {
        let diagnostics = &mut self.diagnostics.lock().0;
        for diagnostic in diagnostics.iter_mut().filter(|it| !it.summary.contains(id)) {
            diagnostic.summary += &format!(" ({id})");
        }
    }
}

/// One create, read, update or delete. Every wait goes through it, so that Ctrl-C and the time
/// limit end them all.
#[derive(Clone, Debug)]
pub struct Op {
    call: Call,
    limit: Duration,
    deadline: Instant,
    /// When the extra time runs out, counted from when the end was first noticed.
    grace: Option<Arc<OnceLock<Instant>>>,
    refresh: bool,
    notes: Arc<Mutex<Notes>>,
    /// The notes without the edits that a plan made to them.
    unplanned_notes: Arc<Mutex<Notes>>,
    unread_takeover: bool,
    resuming: bool,
}

/// An operation that may change the cloud. Only the engine makes one, and only in an apply, so a
/// read cannot send a write:
///
/// ```compile_fail,E0308
/// # use sparkfleet::engine::*;
/// async fn read<R: Resource>(resource: &R, op: &Op, key: &R::Key, prior: &R::Spec) {
///     resource.delete(op, key, prior).await;
/// }
/// ```
///
/// ```
/// # use sparkfleet::engine::*;
/// async fn apply<R: Resource>(resource: &R, op: &WriteOp, key: &R::Key, prior: &R::Spec) {
///     resource.delete(op, key, prior).await;
/// }
/// ```
#[derive(Debug)]
pub struct WriteOp {
    op: Op,
    planned: Option<Disruption>,
}

impl WriteOp {
    pub(super) fn new(op: Op, planned: Option<Disruption>) -> Self {
        Self { op, planned }
    }

    /// The transport calls this before each write.
    pub fn require_writable(&self) -> Result<()> {
        let Some(setting) = &self.op.call.read_only else {
            return Ok(());
        };
        let detail = format!(
            "{setting} is true, so the provider sends no request that changes anything. \
             To make the change, turn that setting off."
        );
        Err(Error::new(ErrorKind::ReadOnly, detail))
    }

    /// Call before the first write of an update that would disrupt. It fails if the plan did not announce as much.
    /// `cause` says how the object has changed since the plan.
    pub fn permit(&self, kind: Disruption, cause: &str) -> Result<()> {
        if Some(kind) <= self.planned {
            return Ok(());
        }
        Err(Error::failed(format!(
            "{cause} The change would now {} it, and the plan did not say so.\n\nPlan again.",
            kind.verb()
        )))
    }
}

impl Deref for WriteOp {
    type Target = Op;

    fn deref(&self) -> &Op {
        &self.op
    }
}

impl Op {
    /// The same operation, on an object that has these notes.
    pub(super) fn on_object(self, notes: Notes, unread_takeover: bool) -> Self {
        Self {
            unplanned_notes: Arc::new(notes.clone().into()),
            notes: Arc::new(notes.into()),
            unread_takeover,
            ..self
        }
    }

    pub(super) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock()
    }

    /// Takes back the plan's edits of each note that this operation has not written since.
    pub(super) fn undo_planned_notes(&self) {
        *self.notes() = self.unplanned_notes.lock().clone();
    }

    /// What an earlier operation or plan noted about the object.
    pub fn recall<N: Note>(&self) -> Result<Option<N>> {
        self.notes().get()
    }

    /// Keeps a note with the object, even if this create or update then fails.
    pub fn remember<N: Note>(&self, note: &N) {
        self.notes().set(note);
        self.unplanned_notes.lock().set(note);
    }

    pub fn forget<N: Note>(&self) {
        self.notes().remove::<N>();
        self.unplanned_notes.lock().remove::<N>();
    }

    /// Whether state is the official provider's, and no read of ours has found the object yet.
    pub fn is_unread_takeover(&self) -> bool {
        self.unread_takeover
    }

    pub(super) fn resuming(self) -> Self {
        Self {
            resuming: true,
            ..self
        }
    }

    /// Whether this create finishes an object that a killed run made, perhaps long ago.
    pub fn is_resuming(&self) -> bool {
        self.resuming
    }

    /// Call before believing "not found", which an API also says of an object in another place.
    /// Each place is in words, such as `region us-east-1`; `seen_in` is where state has the object.
    pub fn accept_absence(&self, searched: &str, seen_in: Option<&str>) -> Result<()> {
        let cause = match seen_in {
            Some(seen_in) if seen_in != searched => {
                format!("It was last seen in {seen_in}, and the provider now looks in {searched}.")
            }
            None if self.unread_takeover => format!(
                "It is not in {searched}, and the official provider's state does not say where it was."
            ),
            _ => return Ok(()),
        };
        Err(Error::failed(format!(
            "{cause} It may still be running, so it stays in state.\n\nPoint the provider at the place \
             that holds it. If it is really gone, run `terraform state rm`."
        )))
    }

    /// The same operation with a few seconds past its end, to learn what a write left behind.
    pub fn with_grace(&self) -> Self {
        Self {
            grace: Some(Arc::default()),
            ..self.clone()
        }
    }

    pub(super) fn refreshing(self) -> Self {
        Self {
            refresh: true,
            ..self
        }
    }

    /// For a look at an object that may not be this one. It shares no list, and its notes are dropped.
    pub(super) fn aside(&self) -> Self {
        let notes = self.notes().clone();
        Self {
            refresh: false,
            ..self.clone().on_object(notes, false)
        }
    }

    /// Whether this read is one of many that the CLI makes together, and so may use a shared list.
    pub fn is_refresh(&self) -> bool {
        self.refresh
    }

    /// How the object's module names itself in `provider_meta`, or nothing.
    pub fn module(&self) -> &str {
        &self.call.module
    }

    pub fn transcript(&self) -> Option<&Transcript> {
        self.call.transcript.as_deref()
    }

    pub fn warn(&self, summary: impl Into<String>, detail: impl Into<String>) {
        self.call.report(Diagnostic::warning(summary, detail));
    }

    /// A line for the user of an action. Elsewhere it only reaches the log.
    pub fn report_progress(&self, line: String) {
        tracing::debug!("{line}");
        if let Some(lines) = &self.call.progress {
            // The work goes on if nobody listens any more.
            let _ = lines.send(line);
        }
    }

    /// Runs `work`, but drops it on Ctrl-C or at the time limit. Never give it a write.
    pub async fn race<T>(&self, waiting_for: &str, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            kind = self.ended() => Err(self.ended_error(kind, waiting_for)),
            done = work => Ok(done),
        }
    }

    pub async fn sleep(&self, waiting_for: &str, pause: Duration) -> Result<()> {
        self.race(waiting_for, sleep(pause)).await
    }

    async fn ended(&self) -> ErrorKind {
        let kind = tokio::select! {
            biased;
            () = self.call.stop.cancelled() => ErrorKind::Interrupted,
            () = sleep_until(self.deadline) => ErrorKind::TimedOut,
        };
        if let Some(grace) = &self.grace {
            sleep_until(*grace.get_or_init(|| Instant::now() + GRACE)).await;
        }
        kind
    }

    pub(super) fn ended_error(&self, kind: ErrorKind, waiting_for: &str) -> Error {
        let limit = humantime::format_duration(self.limit);
        Error::new(
            kind,
            match kind {
                ErrorKind::TimedOut => {
                    format!("Timed out after {limit} while waiting for {waiting_for}.")
                }
                _ => format!("Interrupted while waiting for {waiting_for}."),
            },
        )
    }
}

/// Turns a panic in a cloud's code into an error, so that what was already made reaches state.
pub(super) async fn guarded<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work)
        .catch_unwind()
        .await
        .unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

impl Error {
    pub fn from_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        let text = panic.downcast_ref::<&str>().copied();
        let text = text
            .or(panic.downcast_ref::<String>().map(String::as_str))
            .unwrap_or("no message");
        let detail =
            format!("The provider hit a bug: {text}. Please report it, with a TF_LOG=debug log.");
        Self::new(ErrorKind::Uncertain, detail)
    }
}
