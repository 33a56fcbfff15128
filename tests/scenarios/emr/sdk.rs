//! AWS's own SDK checks the sandbox, our requests and our endpoints.

use std::collections::BTreeSet;

use heck::ToUpperCamelCase;
use serde_json::json;
use sparkfleet::emr::endpoint::{Variant, standard_url};
use sparkfleet::model::{Block, Field, Origin};
use sparkfleet::sandbox::emr::{ACCESS_KEY, SECRET_KEY};
use sparkfleet::sandbox::{Options, Sandbox};

use super::*;
use crate::harness::{Output, Scratch, repository};
use crate::trials::Kind;

pub(super) fn python(scratch: &Scratch, script: &str, arguments: &[&str]) -> Output {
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
    assert_requests_fit_botocore(&world);
}

pub(super) fn assert_requests_fit_botocore(world: &World) {
    let sent = world.sandbox.requests().into_iter();
    let sent: Vec<_> = sent
        .filter(|exchange| exchange.operation != WHO_AM_I)
        .map(|exchange| json!([exchange.operation, exchange.request.json]))
        .collect();
    world.write("requests.json", json!(sent).to_string());
    let checked = python(world, "check_against_botocore.py", &["requests.json"]);
    assert_eq!(checked.stdout.trim(), sent.len().to_string());
}

/// The members of a fleet's requests that we never send, each with the reason.
const LEFT_OUT: [(&str, &str); 1] = [("Context", "AWS documents it only as \"Reserved\"")];

/// The API's name of each attribute that goes into a request, as `A.B.C`.
fn sent_members(block: &Block, parent: &str) -> BTreeSet<String> {
    let is_sent = |field: &&Field| {
        let rule = &field.rule;
        !rule.custom_mapping
            && rule.alias_of.is_none()
            && !matches!(rule.origin, Origin::Computed | Origin::Local)
    };
    let members = |field: &Field| {
        let name = field
            .rule
            .api_name
            .map_or_else(|| field.name.to_upper_camel_case(), String::from);
        match field.nested() {
            Some(nested) => sent_members(&nested.block, &format!("{parent}{name}.")),
            None => BTreeSet::from([format!("{parent}{name}")]),
        }
    };
    block
        .fields
        .iter()
        .filter(is_sent)
        .flat_map(members)
        .collect()
}

#[test]
fn we_send_all_that_botocores_requests_take_and_its_reply_shows_it_all() {
    let printed = python(&Scratch::new(), "members_of_botocore.py", &[]);
    let [add, change, reply]: [BTreeSet<String>; 3] =
        serde_json::from_str(&printed.stdout).unwrap();
    let sent = sent_members(Kind::Fleet.schema(), "");

    let mut accounted_for = sent.clone();
    accounted_for.extend(LEFT_OUT.map(|(member, _)| member.to_owned()));
    assert_eq!(accounted_for, add);
    assert_eq!(Vec::from_iter(change.difference(&add)), ["InstanceFleetId"]);

    for member in sent {
        let listed_as = member
            .replace("InstanceTypeConfigs", "InstanceTypeSpecifications")
            .replace("EbsConfiguration.", "")
            .replace("EbsBlockDeviceConfigs", "EbsBlockDevices")
            // A reply has one device for each volume.
            .replace("VolumesPerInstance", "Device");
        assert!(reply.contains(&listed_as), "no reply shows {member}");
    }
}
