//! What a cloud's stand-in implements.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Options, Reply, Request};

/// Milliseconds since the Unix epoch.
pub type Millis = u64;

/// One cloud's API. The implementing type is that cloud's whole state.
///
/// Nothing runs in the background: an object records when its passing state ends, and `handle`
/// compares that with [`Context::now`].
pub trait Cloud: Default + Serialize + DeserializeOwned + Send + 'static {
    /// Names the cloud in the log and in the state file.
    const NAME: &'static str;

    fn claims(request: &Request) -> bool;

    /// A short name for the call, such as `clusters/create`, for the log and for faults.
    fn operation(request: &Request) -> String;

    /// Whether the request asks to change an object. A login does not.
    fn is_write(request: &Request) -> bool;

    /// Checks the credentials and does the work.
    fn handle(&mut self, request: &Request, context: &Context) -> Reply;

    /// Renders an injected fault in this cloud's error shape. The caller adds `Retry-After`.
    fn refuse(request: &Request, refusal: Refusal) -> Reply;

    /// This cloud's block within `provider "sparkfleet"`, unindented.
    fn provider_settings(url: &str) -> String;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Throttled,
    Unavailable,
    ExpiredToken,
}

pub struct Context<'a> {
    /// The real time, plus whatever [`super::Sandbox::advance`] has added.
    pub now: Millis,
    pub options: &'a Options,
    /// The sandbox's base URL.
    pub url: &'a str,
}

impl Context<'_> {
    /// How long a passing state lasts.
    pub fn transition(&self) -> Millis {
        self.options.transition.as_millis() as Millis
    }

    /// When a passing state that begins now will end.
    pub fn transition_end(&self) -> Millis {
        self.now.saturating_add(self.transition())
    }
}

/// [`Cloud`] in a form that can be boxed.
pub(super) trait AnyCloud: Send {
    fn name(&self) -> &'static str;
    fn claims(&self, request: &Request) -> bool;
    fn operation(&self, request: &Request) -> String;
    fn is_write(&self, request: &Request) -> bool;
    fn handle(&mut self, request: &Request, context: &Context) -> Reply;
    fn refuse(&self, request: &Request, refusal: Refusal) -> Reply;
    fn provider_settings(&self, url: &str) -> String;
    fn save(&self) -> serde_json::Result<Value>;
    fn load(&mut self, saved: Value) -> serde_json::Result<()>;
    fn state(&mut self) -> &mut dyn Any;
}

pub(super) fn register<C: Cloud>() -> Box<dyn AnyCloud> {
    Box::new(Registered(C::default()))
}

struct Registered<C>(C);

impl<C: Cloud> AnyCloud for Registered<C> {
    fn name(&self) -> &'static str {
        C::NAME
    }

    fn claims(&self, request: &Request) -> bool {
        C::claims(request)
    }

    fn operation(&self, request: &Request) -> String {
        C::operation(request)
    }

    fn is_write(&self, request: &Request) -> bool {
        C::is_write(request)
    }

    fn handle(&mut self, request: &Request, context: &Context) -> Reply {
        self.0.handle(request, context)
    }

    fn refuse(&self, request: &Request, refusal: Refusal) -> Reply {
        C::refuse(request, refusal)
    }

    fn provider_settings(&self, url: &str) -> String {
        C::provider_settings(url)
    }

    fn save(&self) -> serde_json::Result<Value> {
        serde_json::to_value(&self.0)
    }

    fn load(&mut self, saved: Value) -> serde_json::Result<()> {
        self.0 = serde_json::from_value(saved)?;
        Ok(())
    }

    fn state(&mut self) -> &mut dyn Any {
        &mut self.0
    }
}
