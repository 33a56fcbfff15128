//! `-debug`.

use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::Path;

use rustix::process::Signal;
use serde_json::Value;
use sparkfleet::provider::SOURCE;
use sparkfleet::sandbox::{Options, Sandbox};

use super::*;
use crate::harness::{Cli, DebugProvider, PROVIDER_BINARY, Scratch};

fn attach(world: &World) -> DebugProvider {
    let provider = DebugProvider::start(world.command(PROVIDER_BINARY).env("TF_LOG", "debug"));
    world.set_env("TF_REATTACH_PROVIDERS", &provider.setting);
    provider
}

#[test]
fn one_process_serves_many_runs() {
    let world = World::new();
    let provider = attach(&world);
    world.apply(POOL);
    world.destroy();

    let log = provider.stop(Signal::INT).succeeded();
    log.says("instance-pools/create");
    log.says("instance-pools/delete");
}

#[test]
fn the_socket_is_in_a_private_folder_that_goes_at_exit() {
    let scratch = Scratch::new();
    let temporary = scratch.root().join("it's");
    std::fs::create_dir(&temporary).unwrap();
    scratch.set_env("TMPDIR", temporary);
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let provider = DebugProvider::start(&mut scratch.command(PROVIDER_BINARY));
        assert!(!provider.setting.contains('\''), "{}", provider.setting);
        let setting: Value = serde_json::from_str(&provider.setting).unwrap();
        let address = &setting[SOURCE]["Addr"];
        assert_eq!(address["Network"], "unix");
        let socket = Path::new(address["String"].as_str().unwrap());
        let folder = socket.parent().unwrap();
        assert!(socket.metadata().unwrap().file_type().is_socket());
        let mode = folder.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700);

        provider.stop(signal).succeeded();
        assert!(!folder.exists(), "{signal:?}");
    }
}

#[test]
fn each_alias_keeps_its_own_settings() {
    for cli in Cli::ALL {
        let world = World::with_cli(cli);
        let _provider = attach(&world);
        let other = Sandbox::start(Options::default()).unwrap();
        let alias = other
            .provider_block()
            .replacen('{', "{\nalias = \"other\"", 1);
        let elsewhere = POOL
            .replace("warm", "cold")
            .replace("= sparkfleet", "= sparkfleet.other");
        world.apply(&format!("{alias}{POOL}{elsewhere}"));

        for (sandbox, name) in [(&world.sandbox, "warm"), (&other, "cold")] {
            let writes = sandbox.writes();
            assert_eq!(writes.len(), 1, "{writes:?}");
            assert_eq!(writes[0].request.json["instance_pool_name"], name);
        }
    }
}
