//! Corners that generated configs reach only under some seeds.

use serde_json::{Value as Json, json};
use sparkfleet::model::{Value, json::from_state};
use sparkfleet::sandbox::Flavour;

use super::driver::Driver;
use super::isolated;
use crate::harness::Action;
use crate::trials::Kind;

fn start(kind: Kind, config: Json) -> (Driver, Value) {
    (
        Driver::new(kind, Flavour::Aws),
        from_state(kind.schema(), &config).unwrap(),
    )
}

#[track_caller]
fn assert_refused(kind: Kind, config: Json, phrase: &str) {
    let (driver, config) = start(kind, config);
    let refusal = driver.plan(&config).unwrap_err();
    assert!(refusal.contains(phrase), "{refusal}");
}

#[test]
fn an_empty_map_beside_its_alias_is_no_diff() {
    isolated(|| {
        let settings = json!({"classification": "spark", "configuration_properties": {}, "properties": {"a": "b"}});
        let types = json!([{"instance_type": "m5.xlarge", "configurations": [settings]}]);
        let fleet = json!({"cluster_id": "j-SANDBOX", "target_spot_capacity": 1, "instance_type_configs": types});
        let (mut driver, config) = start(Kind::Fleet, fleet);
        driver.apply(&config).unwrap();
        assert_eq!(driver.plan(&config).unwrap().action, Action::NoOp);
    });
}

#[test]
fn blocks_of_a_set_that_differ_only_in_a_blank_are_refused() {
    isolated(|| {
        let libraries =
            json!([{"pypi": {"package": "numpy"}}, {"pypi": {"package": "numpy", "repo": ""}}]);
        let cluster = json!({"spark_version": "16.4.x-scala2.12", "node_type_id": "m5.large", "library": libraries});
        assert_refused(
            Kind::Cluster,
            cluster,
            "Invalid library: Two of these blocks",
        );
    });
}

#[test]
fn a_minimum_above_the_default_of_its_upper_bound_is_refused() {
    isolated(|| {
        let cluster = json!({"spark_version": "16.4.x-scala2.12", "node_type_id": "m5.large", "autoscale": {"min_workers": 2}});
        assert_refused(Kind::Cluster, cluster, "Set max_workers");
        let cluster =
            json!({"name": "etl", "cluster_config": {"worker_config": {"min_num_instances": 3}}});
        assert_refused(Kind::Dataproc, cluster, "above num_instances, which is 2");
    });
}

#[test]
fn an_unknown_block_costs_as_much_as_the_live_object_makes_a_field_in_it_cost() {
    isolated(|| {
        let identities =
            json!({"user_service_account_mapping": {"ada@example.com": "etl@example.com"}});
        let cluster = json!({"name": "etl", "cluster_config": {"security_config": {"identity_config": identities}}});
        let (mut driver, mut config) = start(Kind::Dataproc, cluster);
        driver.apply(&config).unwrap();
        driver
            .schema()
            .each_object(&mut config, &mut |block, object| {
                if block.field("identity_config").is_some() {
                    object.set("identity_config", Value::Unknown);
                }
            });
        assert_eq!(driver.plan(&config).unwrap().action, Action::Replace);
    });
}
