//! State never says what the cloud does not.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use sparkfleet::engine::Configuration;
use sparkfleet::model::{Block, Shape, Value};
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::{Fault, Reply, When};

use super::{address, all_resources, error_saying, resource};
use crate::harness::{Action, Cli, World};
use crate::trials::Kind;

/// For each read-only attribute, its name and a config that writes only that.
fn read_only_attributes(block: &Block) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for field in &block.fields {
        let name = field.name.as_str();
        let holding = |value| Value::from_iter([(name, value)]);
        match &field.shape {
            Shape::Attribute(kind) if field.is_computed() => {
                found.push((name.into(), holding(kind.zero())))
            }
            Shape::Block(_) if field.is_computed() => {
                found.push((name.into(), holding(Value::blocks([Value::object()]))));
            }
            Shape::Block(nested) => {
                let inner = read_only_attributes(&nested.block).into_iter();
                found.extend(inner.map(|(path, value)| {
                    (format!("{name}.{path}"), holding(Value::blocks([value])))
                }));
            }
            Shape::Attribute(_) => {}
        }
    }
    found
}

#[test]
fn every_read_only_attribute_is_refused_when_written() {
    let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
    let mut checked = Vec::new();
    for resource in catalog.resources.values() {
        let cases = read_only_attributes(resource.schema()).into_iter();
        checked.extend(cases.map(|(path, config)| (path, resource.check(&config))));
    }
    for source in catalog.data_sources.values() {
        let cases = read_only_attributes(source.schema()).into_iter();
        checked.extend(cases.map(|(path, config)| (path, source.check(&config))));
    }
    assert!(checked.len() > 40);
    for (path, diagnostics) in checked {
        let mut about = diagnostics
            .0
            .iter()
            .filter(|found| found.path.to_string() == path);
        assert!(
            about.any(|found| found.is_error() && found.detail.contains("read-only")),
            "{path}"
        );
    }

    for cli in [Cli::Terraform, Cli::Tofu] {
        let config = resource(Kind::Fleet, "provisioned_spot_capacity = 3")
            + &resource(Kind::Dataproc, "id = \"mine\"");
        let errors = World::with_cli(cli).validate(&config).errors();
        errors.expect(&["provisioned_spot_capacity", "read-only"]);
        errors.expect(&["Invalid id", "read-only"]);
    }
}

#[test]
fn private_data_of_ours_that_does_not_open_is_an_error_and_no_takeover() {
    let world = World::new();
    let config = resource(Kind::Pool, "");
    world.try_apply(&config).succeeded();
    let sound = world.state().json["resources"].clone();
    let seed = |private: &str| {
        let mut resources = sound.clone();
        resources[0]["instances"][0]["private"] = BASE64_STANDARD.encode(private).into();
        world.seed_state(resources);
    };
    for damaged in [
        r#"{"sparkfleet":{"source":"yet_to_come"}}"#,
        r#"{"sparkfleet":{"sour"#,
    ] {
        seed(damaged);
        let errors = world.plan_error(&config).errors();
        errors.expect(&["private data", "upgrade the provider", "state rm"]);
    }
    seed(r#"{"schema_version":"1","note":"sparkfleet"}"#);
    assert_eq!(world.apply(&config).write_operations(), [""; 0]);
}

#[test]
fn a_remembered_live_object_that_does_not_open_is_read_again() {
    let world = World::new();
    let config = resource(Kind::Pool, "");
    world.try_apply(&config).succeeded();
    let reads = || {
        let plan = world.step(&config, &["plan", "-refresh=false", "-detailed-exitcode"]);
        plan.succeeded().requests().len()
    };
    assert_eq!(reads(), 0);

    let mut resources = world.state().json["resources"].clone();
    let damaged = r#"{"sparkfleet":{"source":"applied","live":["yet_to_come"]}}"#;
    resources[0]["instances"][0]["private"] = BASE64_STANDARD.encode(damaged).into();
    world.seed_state(resources);
    assert_eq!(reads(), 1);
}

#[test]
fn a_delete_that_a_gateway_only_claims_leaves_the_object_in_state() {
    let deleted = [Kind::Pool, Kind::Cluster, Kind::Policy, Kind::Dataproc];
    let done = json!({"name": "operations/1", "done": true});
    let world = World::new();
    world.try_apply(&all_resources()).succeeded();
    for (reply, kinds, cause) in [
        (error_saying("Not today"), &Kind::ALL[..], "Not today"),
        (done, &deleted, "still there"),
    ] {
        world.sandbox.clear_faults();
        for operation in [
            "instance-pools/delete",
            "clusters/permanent-delete",
            "policies/clusters/delete",
            "clusters.delete",
            "ModifyInstanceFleet",
            "TerminateJobFlows",
        ] {
            // EMR's two are waited for, and give other errors.
            if operation.starts_with(char::is_lowercase) || kinds.contains(&Kind::Fleet) {
                let fault = Fault::Reply(Reply::ok(reply.clone()));
                world
                    .sandbox
                    .inject(When::operation(operation).always(), fault);
            }
        }
        let destroy = world.try_destroy().failed();
        for kind in kinds {
            destroy
                .errors()
                .expect(&[&world.state().id(&address(*kind)), cause]);
        }
    }
    world.sandbox.clear_faults();
    world.destroy();
}

#[test]
fn an_outage_is_borne_for_a_time_and_not_for_a_count() {
    let world = World::new();
    world.try_apply(&all_resources()).succeeded();
    // Nine pauses take between 26 and 53 seconds.
    for read in [
        "instance-pools/get",
        "clusters/get",
        "ListInstanceFleets",
        "clusters.get",
    ] {
        world
            .sandbox
            .inject(When::operation(read).times(9), Fault::Unavailable);
    }
    let plan = world.plan(&all_resources());
    plan.assert_empty();
    assert_eq!(
        plan.requests().iter().filter(|sent| sent.injected).count(),
        36
    );
}

#[test]
fn an_object_past_our_limits_can_be_imported_edited_and_destroyed() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        let made = json!({"instance_pool_name": "old", "node_type_id": "m5.large"});
        let id =
            world.sandbox.databricks("instance-pools/create", made)["instance_pool_id"].clone();
        world.sandbox.with(|workspace: &mut Databricks, _| {
            let pool = workspace.pools.values_mut().next().unwrap();
            pool["preloaded_spark_versions"] = json!(["15.4.x-scala2.12", "16.4.x-scala2.12"]);
            pool["aws_attributes"]["availability"] = json!("RESERVED");
        });
        let ours = address(Kind::Pool);
        let import = format!("import {{\nprovider = sparkfleet\nto = {ours}\nid = {id}\n}}\n");
        let plan = world.plan_with(&import, &["-generate-config-out=generated.tf"]);
        assert_eq!(plan.apply().write_operations(), [""; 0]);

        let generated = world.read("generated.tf");
        assert!(generated.contains("RESERVED"), "{generated}");
        world.remove("generated.tf");
        let renamed = generated.replace("\"old\"", "\"new\"");
        assert_eq!(world.plan(&renamed).action(&ours), Action::Update);
        // A new pool has to keep the rules.
        let errors = world
            .plan_error(&renamed.replace("m5.large", "i3.xlarge"))
            .errors();
        errors.expect(&["preloaded_spark_versions", "destroy -refresh=false"]);
        world
            .run(&["destroy", "-auto-approve", "-refresh=false"])
            .succeeded();
        assert!(Kind::Pool.objects(&world.sandbox).is_empty());
    }
}
