//! Terraform plugin protocol 6: the handshake, mutual TLS, the gRPC service and logs.

mod action_call;
mod codec;
mod debugger;
mod diagnostics;
mod isolation;
mod lifetime;
mod listener;
mod logs;
mod masking;
mod module;
mod resource_call;
mod schema;
mod server;
mod service;
mod tls;

mod proto {
    tonic::include_proto!("tfplugin6");

    pub mod controller {
        tonic::include_proto!("plugin");
    }
}

pub use debugger::{run_for_debugger, serve_reattached};
pub use server::{run, started_by_cli};
