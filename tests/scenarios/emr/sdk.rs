//! AWS's own SDK checks the sandbox, our requests and our endpoints.

use serde_json::json;
use sparkfleet::emr::endpoint::{Variant, standard_url};
use sparkfleet::sandbox::emr::{ACCESS_KEY, SECRET_KEY};
use sparkfleet::sandbox::{Options, Sandbox};

use super::*;
use crate::harness::{Output, Scratch, repository};

fn python(scratch: &Scratch, script: &str, arguments: &[&str]) -> Output {
    scratch.python(repository("tests/scenarios/emr").join(script), arguments)
}

#[test]
fn boto3_drives_the_sandbox() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    python(
        &Scratch::new(),
        "boto3_drives_the_sandbox.py",
        &[&sandbox.url(), ACCESS_KEY, SECRET_KEY],
    );
    assert!(sandbox.writes().len() > 60);
}

#[test]
fn endpoints_are_botocores_in_every_partition() {
    let printed = python(&Scratch::new(), "endpoints_of_botocore.py", &[]);
    let cases: Vec<(String, bool, bool, String)> = serde_json::from_str(&printed.stdout).unwrap();
    assert!(cases.len() >= 32);
    for (region, fips, dual_stack, expected) in cases {
        let ours = standard_url(&region, Variant { fips, dual_stack }).unwrap();
        assert_eq!(ours.origin().ascii_serialization(), expected);
    }
}

#[test]
fn every_field_is_sent_and_every_request_fits_botocores_model() {
    let world = World::new();
    control(&world, |controls| controls.fleets_per_page = Some(2));
    let config = include_str!("every_field.tf");
    let added = world.apply(config).body(ADD);
    assert_eq!(
        added,
        serde_json::from_str::<Value>(include_str!("every_field.json")).unwrap()
    );

    let edited = config
        .replace("= 30", "= 40")
        .replace("= 250", "= 500")
        .replace("= 6\n", "= 8\n");
    let modified = &world.apply(&edited).body(MODIFY)["InstanceFleet"];
    assert_eq!(modified.as_object().unwrap().len(), 5, "{modified}");
    world.query(
        "list \"emr_instance_fleet\" \"all\" {\nprovider = sparkfleet\n}",
        &[],
    );
    world.destroy();

    let sent = world.sandbox.requests().into_iter();
    let sent: Vec<_> = sent
        .map(|exchange| json!([exchange.operation, exchange.request.json]))
        .collect();
    world.write("requests.json", json!(sent).to_string());
    let checked = python(&world, "check_against_botocore.py", &["requests.json"]);
    assert_eq!(checked.stdout.trim(), sent.len().to_string());
}
