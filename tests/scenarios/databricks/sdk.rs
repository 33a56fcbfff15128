//! Databricks' own SDK checks the sandbox, which we wrote ourselves.

use sparkfleet::sandbox::databricks::TOKEN;
use sparkfleet::sandbox::{Flavour, Options, Sandbox};

use crate::harness::{Scratch, repository};

#[test]
fn the_python_sdk_drives_the_sandbox_on_each_cloud() {
    let script = repository("tests/scenarios/databricks/sdk.py");
    for (flavour, name) in [
        (Flavour::Aws, "aws"),
        (Flavour::Azure, "azure"),
        (Flavour::Gcp, "gcp"),
    ] {
        let options = Options {
            flavour,
            ..Options::default()
        };
        let sandbox = Sandbox::start(options).unwrap();
        Scratch::new().python(&script, &[&sandbox.url(), TOKEN, name]);
        assert!(sandbox.writes().len() > 20);
    }
}
