//! Drives the real CLIs and the real binary against a sandbox. Start at [`World`].
//!
//! ```text
//! let world = World::new();
//! world.apply(&cluster("num_workers = 2"));
//!
//! let plan = world.plan(&cluster("num_workers = 4"));
//! assert_eq!(plan.action("databricks_cluster.etl"), Action::Update);
//! assert!(plan.warnings().is_empty());
//! assert_eq!(plan.apply().write_operations(), ["clusters/resize"]);
//! ```
//!
//! CLI runs are what the suite costs. `validate` and `plan` take one, and `apply` two, as it
//! checks that the next plan is empty. A plan's values take one more. State takes none.
//!
//! Starting the provider is half the cost of a run, so a world's runs attach to one process. The
//! CLI starts its own, as it does for users, wherever that could matter: see `World::may_attach`.

mod attached;
mod diagnostics;
mod identity_server;
mod installation;
mod plan;
mod process;
mod scratch;
mod state;
mod step;
mod tools;
mod world;

pub use attached::DebugProvider;
pub use diagnostics::{Diagnostic, Diagnostics};
pub use identity_server::IdentityServer;
pub use installation::platform;
pub use plan::{Action, Plan};
pub use process::{Output, Process};
pub use scratch::Scratch;
pub use state::State;
pub use step::{Running, Step};
pub use tools::{Cli, Official, PROVIDER_BINARY, repository, tool};
pub use world::{World, WorldBuilder};
