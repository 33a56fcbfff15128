//! Stand-ins for the three clouds' APIs, served from one loopback port.
//!
//! They speak plain JSON and import nothing from the provider, so that a wrong field name cannot
//! pass on both sides.

mod cloud;
mod fault;
mod message;
mod options;
mod server;
#[cfg(test)]
mod tests;
mod world;

pub mod databricks;
pub mod dataproc;
pub mod emr;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;

pub use cloud::{Cloud, Context, Millis, Refusal};
pub use fault::{Fault, Gate, Moment, When};
pub use message::{Exchange, Reply, Request};
pub use options::{Flavour, Options};
pub use world::Serve;

use cloud::{AnyCloud, register};
use server::Server;
use world::Shared;

/// The stand-ins, in the order in which they are asked to claim a request.
fn clouds() -> Vec<Box<dyn AnyCloud>> {
    vec![
        register::<databricks::Databricks>(),
        register::<dataproc::Dataproc>(),
        register::<emr::Emr>(),
    ]
}

/// A running sandbox. It serves from a thread of its own until it is dropped.
pub struct Sandbox {
    shared: Arc<Shared>,
    _server: Server,
}

impl Sandbox {
    pub fn start(options: Options) -> anyhow::Result<Self> {
        Self::start_with(options, clouds())
    }

    fn start_with(options: Options, clouds: Vec<Box<dyn AnyCloud>>) -> anyhow::Result<Self> {
        let port = options.port;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on 127.0.0.1:{port}; choose another port"))?;
        let url = format!("http://{}", listener.local_addr()?);
        let shared = Arc::new(Shared::new(url, options, clouds)?);
        let server = Server::start(listener, shared.clone())?;
        Ok(Self {
            shared,
            _server: server,
        })
    }

    /// The base URL, such as `http://127.0.0.1:4599`.
    pub fn url(&self) -> String {
        self.shared.lock().url.clone()
    }

    /// A `provider "sparkfleet"` block that points every cloud at this sandbox.
    pub fn provider_block(&self) -> String {
        let world = self.shared.lock();
        let mut block = String::from("provider \"sparkfleet\" {\n");
        for cloud in &world.clouds {
            for line in cloud.provider_settings(&world.url).lines() {
                block.push_str(&format!("  {line}\n"));
            }
        }
        block + "}\n"
    }

    /// Reads or changes one cloud's state, as someone outside Terraform would.
    ///
    /// # Panics
    /// If `C` is not one of the sandbox's clouds.
    pub fn with<C: Cloud, T>(&self, visit: impl FnOnce(&mut C, &Context) -> T) -> T {
        self.shared.lock().with(visit)
    }

    /// Changes speed or quotas for later requests. Transitions under way keep their end time.
    pub fn configure(&self, change: impl FnOnce(&mut Options)) {
        change(&mut self.shared.lock().options);
    }

    /// Moves the clouds' clock forward.
    pub fn advance(&self, by: Duration) {
        self.shared.lock().clock_lead += by;
    }

    /// Every request since the last [`Self::clear_log`], in order of arrival.
    pub fn requests(&self) -> Vec<Exchange> {
        self.shared.lock().log.values().cloned().collect()
    }

    /// Those of [`Self::requests`] that ask for a change, whether or not it was made.
    pub fn writes(&self) -> Vec<Exchange> {
        let mut requests = self.requests();
        requests.retain(|exchange| exchange.is_write);
        requests
    }

    pub fn clear_log(&self) {
        self.shared.lock().log.clear();
    }

    /// Applies `fault` to the requests that `when` picks. Where two pick one, the earlier wins.
    pub fn inject(&self, when: When, fault: Fault) {
        self.shared.lock().faults.add(when, fault);
    }

    /// Holds the requests that `when` picks until the gate is released or dropped.
    pub fn hold(&self, when: When, moment: Moment) -> Gate {
        self.shared.lock().faults.add_gate(when, moment)
    }

    /// Stands between callers and the clouds from now on, in place of any earlier interceptor. It
    /// may answer a request itself, or change it and the reply that [`Serve`] gives.
    pub fn intercept(&self, interceptor: impl FnMut(&Exchange, Serve) -> Reply + Send + 'static) {
        self.shared.lock().interceptor = Some(Box::new(interceptor));
    }

    pub fn clear_faults(&self) {
        self.shared.lock().faults = Default::default();
    }
}
