//! Replies that lack what was sent, or hold what this release does not know.

use serde_json::{Value, json};

use super::{
    ETL, PRIMARY, by_name, cluster, configured, create_outside, driver_pool, edit_outside, live,
    masks, stored, within, workers,
};
use crate::harness::{Action, World};

fn remove(message: &mut Value, member: &str) {
    message
        .as_object_mut()
        .unwrap()
        .remove(member)
        .expect(member);
}

#[test]
fn a_fixed_setting_that_a_reply_lacks_is_no_drift_and_its_edit_still_replaces() {
    let world = World::new();
    let config = |tier: &str| {
        let tiers = within(
            "instance_flexibility_policy.instance_selection_list",
            "machine_types = [\"e2-highmem-4\"]",
        );
        let blocks = within(
            "worker_config",
            &format!("machine_type = \"e2-highmem-4\"\n{tiers}"),
        ) + &format!("cluster_tier = \"CLUSTER_TIER_{tier}\"\nengine = \"LIGHTNING\"");
        configured("etl", &blocks)
    };
    world.apply(&config("PREMIUM"));
    edit_outside(&world, "etl", |cluster| {
        remove(&mut cluster["config"], "clusterTier");
        remove(&mut cluster["config"], "engine");
        remove(&mut cluster["config"]["workerConfig"], "machineTypeUri");
    });

    world.plan(&config("PREMIUM")).assert_empty();
    assert_eq!(world.plan(&config("STANDARD")).action(ETL), Action::Replace);

    world.forget_state();
    let import = world.apply(&(config("PREMIUM") + &by_name("etl")));
    assert!(import.writes().is_empty());
    import
        .warnings()
        .expect(&["cluster_tier", "taken on trust"]);
    assert_eq!(world.plan(&config("STANDARD")).action(ETL), Action::Replace);
}

#[test]
fn what_dataproc_chooses_or_respells_does_not_replace_an_import() {
    let world = World::new();
    let config = configured(
        "etl",
        &(within("master_config.disk_config", "num_local_ssds = 2")
            + &within(
                "gce_cluster_config.confidential_instance_config",
                "enable_confidential_compute = true",
            )),
    );
    let shown = json!({
        "masterConfig": {"diskConfig": {"numLocalSsds": 2, "localSsdInterface": "NVME"}},
        "gceClusterConfig": {"confidentialInstanceConfig": {"confidentialInstanceType": "SEV"}},
    });
    create_outside(&world, json!({"clusterName": "etl", "config": shown}));

    assert!(world.apply(&(config + &by_name("etl"))).writes().is_empty());
}

#[test]
fn new_states_choices_and_members_cause_no_diff_and_outlast_an_edit() {
    let world = World::new();
    let config = |count, account: &str| {
        let tenancy = r#"override_properties = { "dataproc:dataproc.dynamic.multi.tenancy.enabled" = "true" }"#;
        let blocks = workers(count)
            + &driver_pool(1)
            + &within(
                "software_config",
                &format!("{tenancy}\noptional_components = [\"JUPYTER\"]"),
            )
            + &within(
                "security_config.identity_config",
                &format!("user_service_account_mapping = {{ ada = \"{account}\" }}"),
            )
            + &within("dataproc_metric_config.metrics", "metric_source = \"YARN\"")
            + &within(
                "preemptible_worker_config",
                "num_instances = 1\npreemptibility = \"SPOT\"",
            );
        configured("etl", &blocks)
    };
    world.apply(&config(2, "one"));
    edit_outside(&world, "etl", |cluster| {
        let config = &mut cluster["config"];
        config["engine"] = json!(9);
        config["softwareConfig"]["optionalComponents"] = json!(["JUPYTER", "QUANTUM"]);
        config["secondaryWorkerConfig"]["preemptibility"] = json!("FLEX_START");
        config["dataprocMetricConfig"]["metrics"][0]["metricSource"] = json!("YARN_V2");
        config["securityConfig"]["identityConfig"]["sessionHours"] = json!(8);
        let drivers = &mut config["auxiliaryNodeGroups"][0]["nodeGroup"]["nodeGroupConfig"];
        drivers["diskConfig"]["localSsdInterface"] = json!("NVME");
    });
    world.plan(&config(2, "one")).assert_empty();

    let edit = world.apply(&config(3, "other"));
    assert_eq!(masks(&edit, "etl")[0], PRIMARY);
    assert_eq!(edit.write_operations(), ["clusters.patch"; 2]);
    assert_eq!(
        live(&world, "etl")["config"]["securityConfig"]["identityConfig"]["sessionHours"],
        8
    );

    edit_outside(&world, "etl", |cluster| {
        cluster["status"]["state"] = json!("HIBERNATING")
    });
    assert!(world.apply(&config(3, "other")).actions().is_empty());
    assert_eq!(stored(&world, "etl", "state"), "HIBERNATING");
}

#[test]
fn an_import_and_a_replacement_name_new_settings_and_not_what_dataproc_fills_in() {
    let world = World::new();
    create_outside(
        &world,
        json!({"clusterName": "etl", "config": {"secondaryWorkerConfig": {"numInstances": 1}}}),
    );
    edit_outside(&world, "etl", |cluster| {
        cluster["metrics"] = json!({"yarnMetrics": {"yarn-apps-running": "0"}});
        let config = &mut cluster["config"];
        config["coolingConfig"] = json!({"liquid": true});
        config["switchedOffConfig"] = json!({"inner": {}});
        config["masterConfig"]["placementPolicy"] = json!("spread");
        config["secondaryWorkerConfig"]["startupConfig"] =
            json!({"requiredRegistrationFraction": 0.0001});
    });
    let names = "config.coolingConfig, config.masterConfig.placementPolicy.";
    let body = within(
        "cluster_config.preemptible_worker_config",
        "num_instances = 1",
    );

    let import = world.apply(&(cluster("etl", &body) + &by_name("etl")));
    assert!(import.writes().is_empty());
    import
        .warnings()
        .expect(&[&format!("does not serve {names}")]);

    let replace = world.plan(&configured("etl", "engine = \"LIGHTNING\""));
    replace
        .warnings()
        .expect(&["loses settings", &format!("does not: {names}")]);
}
