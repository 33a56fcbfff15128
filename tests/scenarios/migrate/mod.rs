//! The `migrate` command, and the switching guide's way back.

mod files;
mod left;
mod overrides;
mod providers;
mod reads;
mod resources;
mod shared;
mod shells;
mod takeover;
mod test_files;
mod way_back;
mod wiring;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use sparkfleet::sandbox::dataproc::{PROJECT, TOKEN};

use crate::harness::{Cli, Official, Output, PROVIDER_BINARY, Scratch, World, repository};

type Files = BTreeMap<String, Vec<u8>>;

const CLUSTER: &str =
    "resource \"google_dataproc_cluster\" \"a\" {\n  name   = \"a\"\n  region = \"r\"\n}\n";
const FLEET: &str = "resource \"aws_emr_instance_fleet\" \"a\" {\n  cluster_id = \"j-1\"\n}\n";
const POOL: &str =
    "resource \"databricks_instance_pool\" \"a\" {\n  instance_pool_name = \"a\"\n}\n";

fn project(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in files {
        scratch.write(name, text);
    }
    scratch
}

fn migrate(scratch: &Scratch, arguments: &[&str]) -> Output {
    Output::of(
        scratch
            .command(PROVIDER_BINARY)
            .arg("migrate")
            .args(arguments),
    )
}

/// Converts with this exit status, and checks that a second run changes nothing.
#[track_caller]
fn write(scratch: &Scratch, status: i32, arguments: &[&str]) -> Output {
    let arguments = [&["--write"], arguments].concat();
    let first = migrate(scratch, &arguments);
    assert_eq!(first.code, Some(status), "{first}");
    let converted = snapshot(&scratch.path(""));
    migrate(scratch, &arguments).says("No file needs a change.");
    assert!(snapshot(&scratch.path("")) == converted);
    first
}

#[track_caller]
fn converted(files: &[(&str, &str)]) -> Scratch {
    let scratch = project(files);
    write(&scratch, 0, &[]);
    scratch
}

/// Runs `--write`, which must end with this status and change no file.
#[track_caller]
fn untouched(scratch: &Scratch, status: i32) -> Output {
    let before = snapshot(&scratch.path(""));
    let output = migrate(scratch, &["--write"]);
    assert_eq!(output.code, Some(status), "{output}");
    assert!(
        snapshot(&scratch.path("")) == before,
        "a file changed\n{output}"
    );
    output
}

/// The files under a folder, but for the CLI's own.
fn snapshot(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).unwrap() {
        let (name, path) = entry.map(|it| (it.file_name(), it.path())).unwrap();
        let name = name.into_string().unwrap();
        if path.is_file() {
            files.insert(name, fs::read(path).unwrap());
        } else if path.is_dir() && name != ".terraform" {
            let inner = snapshot(&path).into_iter();
            files.extend(inner.map(|(rest, bytes)| (format!("{name}/{rest}"), bytes)));
        }
    }
    files
}

/// Asserts that the file has the text, however it is spaced.
#[track_caller]
fn assert_has(scratch: &Scratch, file: &str, wanted: &str) {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = scratch.read(file);
    assert!(
        words(&text).contains(&words(wanted)),
        "{file} lacks {wanted:?}\n{text}"
    );
}

/// A configuration of several modules, on the official aws and google providers.
fn platform() -> Files {
    snapshot(&repository("tests/scenarios/migrate/platform"))
}

fn put(scratch: &Scratch, files: &Files) {
    for (name, bytes) in files {
        scratch.write(name, bytes);
    }
}

/// A world that has the official google provider, and no file yet.
fn google_world(cli: Cli) -> World {
    let world = World::builder().cli(cli).official(Official::Google).build();
    world.remove("provider.tf");
    world.remove("versions.tf");
    world
}

/// An official block that points at the sandbox.
fn google_block(world: &World, local: &str, more: &str) -> String {
    format!(
        "provider \"{local}\" {{\nproject = \"{PROJECT}\"\naccess_token = \"{TOKEN}\"\n\
         dataproc_custom_endpoint = \"{}/v1/\"\n{more}\n}}\n",
        world.sandbox.url()
    )
}

fn official_cluster(name: &str, more: &str) -> String {
    format!(
        "resource \"google_dataproc_cluster\" \"{name}\" {{\nname = \"{name}\"\n\
         region = \"us-central1\"\n{more}\n}}\n"
    )
}

fn call(name: &str, more: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"./{name}\"\n{more}}}\n")
}

fn provider(name: &str, body: &str) -> String {
    format!("provider \"{name}\" {{\n{body}\n}}\n")
}

fn using(resource: &str, provider: &str) -> String {
    resource.replacen("{\n", &format!("{{\n  provider = {provider}\n"), 1)
}
