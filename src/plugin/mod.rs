//! Terraform plugin protocol 6: the handshake, mutual TLS, the gRPC service and logs.

pub mod codec;
mod diagnostics;
mod exchange;
mod lifetime;
mod listener;
mod logs;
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

pub use server::{run, run_for_debugger, serve_reattached, started_by_cli};
