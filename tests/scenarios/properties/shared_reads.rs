//! A list that refreshes share is not served after a write.

use serde_json::json;
use sparkfleet::model::json::from_state;
use sparkfleet::sandbox::{Flavour, emr};

use super::driver::Driver;
use super::test_each_resource;
use crate::trials::Kind;

/// More than any resource reads directly before it lists.
const REFRESHES: usize = 6;

test_each_resource!(a_refresh_after_a_write_shows_it);

fn a_refresh_after_a_write_shows_it(kind: Kind) {
    let config = |number: u32| match kind {
        Kind::Pool => json!({
            "instance_pool_name": "warm",
            "node_type_id": "i3.xlarge",
            "idle_instance_autotermination_minutes": number,
        }),
        Kind::Cluster => json!({
            "spark_version": "16.4.x-scala2.12",
            "node_type_id": "i3.xlarge",
            "num_workers": 2,
            "library": [{"jar": format!("/Volumes/main/libs/{number}.jar")}],
        }),
        Kind::Policy => json!({"name": "small", "max_clusters_per_user": number}),
        Kind::Fleet => json!({
            "cluster_id": emr::CLUSTER_ID,
            "target_spot_capacity": number,
            "instance_type_configs": [{"instance_type": "m5.xlarge"}],
        }),
        Kind::EmrCluster => json!({
            "name": "etl",
            "release_label": "emr-7.5.0",
            "service_role": "emr",
            "master_instance_fleet": {"target_spot_capacity": 1, "instance_type_configs": [{"instance_type": "m5.xlarge"}]},
            "core_instance_fleet": {"target_spot_capacity": number, "instance_type_configs": [{"instance_type": "m5.xlarge"}]},
        }),
        Kind::Dataproc => json!({"name": "etl", "labels": {"round": number.to_string()}}),
    };
    let [before, after] =
        [10, 20].map(|number| from_state(kind.schema(), &config(number)).unwrap());
    let mut driver = Driver::new(kind, Flavour::Aws);
    driver.apply(&before).unwrap();
    driver.apply_after_refreshes(&after, REFRESHES).unwrap();
}
