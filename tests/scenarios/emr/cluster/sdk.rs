//! AWS's own SDK checks the sandbox's clusters, and our requests.

use sparkfleet::sandbox::emr::{ACCESS_KEY, SECRET_KEY};
use sparkfleet::sandbox::{Options, Sandbox};

use super::super::sdk::{assert_requests_fit_botocore, python};
use super::*;
use crate::harness::Scratch;

#[test]
fn boto3_takes_a_cluster_through_its_life() {
    let sandbox = Sandbox::start(Options::default()).unwrap();
    let arguments = [&sandbox.url(), ACCESS_KEY, SECRET_KEY];
    python(
        &Scratch::new(),
        "cluster/boto3_launches_a_cluster.py",
        &arguments,
    );
    assert!(sandbox.writes().len() > 10);
}

#[test]
fn every_field_is_sent_and_every_request_fits_botocores_model() {
    let (world, config) = (World::new(), include_str!("every_field.tf"));
    let launches = world.apply(config).bodies(RUN);
    let sent = json!(launches).to_string();
    // Each quoted value reaches a request, but for those that only steer the provider.
    let values = config
        .lines()
        .filter_map(|line| line.split_once(" = \"")?.1.split('"').next());
    for value in values.filter(|it| !["us-east-1", "sg-1, sg-2"].contains(it)) {
        assert!(sent.contains(value), "{value}\n{sent}");
    }
    let groups = launches.iter().find(|it| it["Name"] == "groups").unwrap();
    assert_eq!(
        groups["Instances"]["AdditionalMasterSecurityGroups"],
        json!(["sg-1", "sg-2"])
    );
    assert_eq!(groups["Instances"]["InstanceGroups"][1]["Market"], "SPOT");
    assert_eq!(
        (
            &groups["EbsRootVolumeIops"],
            &groups["EbsRootVolumeThroughput"]
        ),
        (&json!(4000), &json!(250))
    );

    let edited = config
        .replace("= 7200", "= 600")
        .replace("instance_count = 4", "instance_count = 5")
        .replace("MaxCapacity = 8", "MaxCapacity = 9")
        .replace("\"UTC\"", "\"CET\"")
        .replace("24576", "20480")
        .replace("team =", "owner =")
        .replace("level            = 2", "level = 3")
        .replace("replacement        = true", "replacement = false")
        .replace(
            "  placement_group_config",
            &(step("next") + "placement_group_config"),
        );
    assert_eq!(world.apply(&edited).writes().len(), 10);
    world.destroy();
    assert_requests_fit_botocore(&world);
}
