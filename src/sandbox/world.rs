//! Everything that a sandbox remembers: the clouds, the clock, the log and the faults.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context as _, Result, bail};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value};

use super::cloud::AnyCloud;
use super::fault::{Effect, Faults};
use super::{Cloud, Context, Exchange, Millis, Options, Reply, Request};

pub(super) struct Shared(Mutex<World>);

impl Shared {
    pub fn new(url: String, options: Options, clouds: Vec<Box<dyn AnyCloud>>) -> Result<Self> {
        let mut world = World {
            url,
            options,
            clouds,
            clock_lead: Duration::ZERO,
            faults: Faults::default(),
            interceptor: None,
            log: BTreeMap::new(),
            arrivals: 0,
        };
        if let Some(path) = world.options.state_file.clone() {
            world.load(&path).with_context(|| {
                let path = path.display();
                format!("cannot use {path} as the sandbox's state file; name another file")
            })?;
            // A folder that is missing or read-only should show now, not at the first write.
            world.save()?;
        }
        Ok(Self(Mutex::new(world)))
    }

    pub fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock()
    }
}

/// Has a cloud do the work of a request.
pub type Serve<'a> = &'a mut dyn FnMut(&Request) -> Reply;

type Interceptor = Box<dyn FnMut(&Exchange, Serve) -> Reply + Send>;

pub(super) struct World {
    pub url: String,
    pub options: Options,
    pub clouds: Vec<Box<dyn AnyCloud>>,
    pub clock_lead: Duration,
    pub faults: Faults,
    pub interceptor: Option<Interceptor>,
    /// By number of arrival.
    pub log: BTreeMap<u64, Exchange>,
    arrivals: u64,
}

/// A request that a cloud has claimed and not yet answered.
pub(super) struct Arrival {
    number: u64,
    /// An index into [`World::clouds`].
    pub cloud: usize,
    pub exchange: Exchange,
    pub effect: Option<Effect>,
}

impl World {
    /// Logs the request and picks its fault. `None` if no cloud claims it.
    pub fn admit(&mut self, request: Request) -> Option<Arrival> {
        let index = self.clouds.iter().position(|c| c.claims(&request))?;
        let cloud = &self.clouds[index];
        let mut exchange = Exchange {
            cloud: cloud.name(),
            operation: cloud.operation(&request),
            is_write: cloud.is_write(&request),
            request,
            status: None,
            injected: false,
        };
        let effect = self.faults.effect_on(&exchange);
        exchange.injected = effect.is_some();
        self.arrivals += 1;
        if !self.options.print_requests {
            self.log.insert(self.arrivals, exchange.clone());
        }
        Some(Arrival {
            number: self.arrivals,
            cloud: index,
            exchange,
            effect,
        })
    }

    pub fn work(&mut self, arrival: &Arrival) -> Reply {
        let mut interceptor = self.interceptor.take();
        let (clouds, context) = self.clouds_in_context();
        let mut serve = |request: &Request| clouds[arrival.cloud].handle(request, &context);
        let reply = match &mut interceptor {
            Some(intercept) => intercept(&arrival.exchange, &mut serve),
            None => serve(&arrival.exchange.request),
        };
        self.interceptor = interceptor;
        if arrival.exchange.is_write
            && let Err(error) = self.save()
        {
            return Reply::text(500, "text/plain", format!("{error:#}"));
        }
        reply
    }

    pub fn finish(&mut self, mut arrival: Arrival, status: Option<u16>) {
        arrival.exchange.status = status;
        if self.options.print_requests {
            // Stderr has no buffer, so each piece of the line would be a write of its own.
            let line = format!("{}\n", arrival.exchange);
            // A closed pipe is no reason to stop serving.
            let _ = std::io::stderr().write_all(line.as_bytes());
        } else if let Some(logged) = self.log.get_mut(&arrival.number) {
            logged.status = status;
        }
    }

    pub fn with<C: Cloud, T>(&mut self, visit: impl FnOnce(&mut C, &Context) -> T) -> T {
        let (clouds, context) = self.clouds_in_context();
        let cloud = clouds
            .iter_mut()
            .find_map(|cloud| cloud.state().downcast_mut())
            .expect("the cloud is registered");
        visit(cloud, &context)
    }

    fn clouds_in_context(&mut self) -> (&mut [Box<dyn AnyCloud>], Context<'_>) {
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
        let context = Context {
            now: (since_epoch.unwrap_or_default() + self.clock_lead).as_millis() as Millis,
            options: &self.options,
            url: &self.url,
        };
        (&mut self.clouds, context)
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            text => text?,
        };
        if text.trim().is_empty() {
            return Ok(());
        }
        let saved: Map<String, Value> = serde_json::from_str(&text)?;
        for (name, state) in saved {
            // Refusing keeps a mistyped path, such as terraform.tfstate, from being overwritten.
            let Some(cloud) = self.clouds.iter_mut().find(|cloud| cloud.name() == name) else {
                bail!("it holds {name:?}, which the sandbox did not write");
            };
            cloud.load(state)?;
        }
        Ok(())
    }

    fn save(&self) -> Result<()> {
        let Some(path) = &self.options.state_file else {
            return Ok(());
        };
        let mut saved = Map::new();
        for cloud in &self.clouds {
            saved.insert(cloud.name().into(), cloud.save()?);
        }
        replace_file(path, &serde_json::to_vec_pretty(&saved)?)
            .with_context(|| format!("cannot save the sandbox's state to {}", path.display()))
    }
}

/// Writes beside the file and renames, so that a kill never leaves half of it.
fn replace_file(path: &Path, contents: &[u8]) -> Result<()> {
    let path = std::path::absolute(path)?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(contents)?;
    draft.persist(&path)?;
    Ok(())
}
