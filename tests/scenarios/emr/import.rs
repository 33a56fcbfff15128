//! Import by id and by identity, generated config, and `terraform query`.

use super::*;
use crate::harness::{Action, Cli};

fn list_block(name: &str, filter: &str) -> String {
    format!(
        "list \"emr_instance_fleet\" \"{name}\" {{\nprovider = sparkfleet\nlimit = 1000\n{}}}\n",
        block("config", filter)
    )
}

#[test]
fn generated_config_plans_no_change_unedited_on_both_clis() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        world.try_apply(include_str!("every_field.tf")).succeeded();
        world.forget_state();
        let imports = ["MASTER", "CORE", "TASK"]
            .map(|kind| {
                import_block(
                    &format!("emr_instance_fleet.{kind}"),
                    &import_id(&world, kind),
                )
            })
            .concat();
        world.plan_with(&imports, &["-generate-config-out=generated.tf"]);

        let plan = world.plan(&imports);

        let generated = world.read("generated.tf");
        for kind in ["MASTER", "CORE", "TASK"] {
            assert_eq!(
                plan.action(&format!("emr_instance_fleet.{kind}")),
                Action::NoOp,
                "{generated}"
            );
        }
        assert!(plan.apply().writes().is_empty());
        for kept in [
            "\"CORE\"",
            "KEEP_ME",
            "ebs_optimized = true",
            "third",
            "throughput",
            "group/spark",
            "capacity-optimized-prioritized",
        ] {
            assert!(generated.contains(kept), "no {kept} in {generated}");
        }
        for left_out in ["provisioned_", "gp2", "instance_fleet_id"] {
            assert!(!generated.contains(left_out), "{left_out} in {generated}");
        }
    }
}

#[test]
fn a_fleet_of_another_region_is_imported_by_id_or_by_identity() {
    let world = World::new();
    add_cluster(&world, "j-IRELAND", "eu-west-1");
    let found = world
        .query(&list_block("irish", "region = \"eu-west-1\""), &[])
        .found();
    let id = |index: usize| {
        found[index]["identity"]["instance_fleet_id"]
            .as_str()
            .unwrap()
    };
    let by_identity = format!(
        "import {{\nprovider = sparkfleet\nto = emr_instance_fleet.core\n\
         identity = {{ cluster_id = \"j-IRELAND\", instance_fleet_id = \"{}\", region = \"eu-west-1\" }}\n}}\n",
        id(1)
    );
    let config = import_block(
        "emr_instance_fleet.master",
        &format!("j-IRELAND/{}@eu-west-1", id(0)),
    ) + &by_identity
        + &fleet_on(
            "master",
            "j-IRELAND",
            "name = \"master\"\ntarget_on_demand_capacity = 1",
        )
        + &fleet_on(
            "core",
            "j-IRELAND",
            "name = \"core\"\ntarget_on_demand_capacity = 2",
        );

    assert!(world.apply(&config).writes().is_empty());

    let core = world.state().attributes("emr_instance_fleet.core");
    assert_eq!(
        (&core["region"], &core["instance_fleet_type"]),
        (&json!("eu-west-1"), &json!("CORE"))
    );
    let emptied = config.replace("capacity = 2", "capacity = 0");
    world
        .plan_error(&emptied)
        .errors()
        .expect(&["CORE fleet", "cannot be empty"]);
}

#[test]
fn an_imported_fleet_that_differs_shows_the_real_change_and_settles_the_rest() {
    let world = World::new();
    let big = json!({"EbsBlockDeviceConfigs": [{"VolumeSpecification": {"VolumeType": "gp3", "SizeInGB": 500}}]});
    let types = json!([{"InstanceType": "m5.xlarge", "EbsConfiguration": big}]);
    add_foreign_fleet(
        &world,
        json!({"Name": "theirs", "TargetSpotCapacity": 2, "InstanceTypeConfigs": types}),
    );
    let config = import_block(FLEET, &import_id(&world, "TASK"))
        + &fleet(&format!("name = \"ours\"\n{}", spot(2)));

    let applied = world.apply(&config);

    applied.warnings().expect(&["keeps its own name"]);
    assert_eq!(
        applied.body(MODIFY)["InstanceFleet"]["InstanceTypeConfigs"],
        json!([{"InstanceType": "m5.xlarge", "EbsConfiguration": {"EbsOptimized": false}}])
    );
}

#[test]
fn a_malformed_id_gets_the_forms_and_a_missing_fleet_is_named() {
    let malformed = [
        "if-ABC",
        "j-A/",
        "if-A/j-B",
        "j-A/if-B/c",
        "j-A/if-B@",
        "j-A/if-B@no.region/1",
        "j-../if-B",
    ];
    let missing = ["j-SANDBOX/if-MISSING", "j-MISSING/if-ABC"];
    let address = |index: usize| format!("emr_instance_fleet.case{index}");
    let cases = malformed.iter().chain(&missing).enumerate();
    let config: String = cases
        .map(|(index, id)| {
            import_block(&address(index), id)
                + &fleet_on(&format!("case{index}"), CLUSTER_ID, &spot(1))
        })
        .collect();

    let failed = World::new().plan_error(&config);

    for id in malformed {
        failed
            .errors()
            .expect(&[&format!("{id:?}"), "j-CLUSTER/if-FLEET@REGION"]);
    }
    for id in missing {
        failed
            .errors()
            .expect(&[&format!("There is no fleet {id}")]);
    }
    // A malformed id is never sent, and an absence from a shared list is checked again.
    assert_eq!(failed.requests().len(), missing.len() + 1);
}

#[test]
fn a_query_pages_through_250_fleets_and_filters_them() {
    let world = World::new();
    for number in 0..125 {
        add_cluster(&world, &format!("j-ETL{number:03}"), REGION);
    }
    add_cluster(&world, "j-ELSEWHERE", "eu-west-1");
    call(
        &world,
        "RunJobFlow",
        json!({"Name": "groups", "Instances": {"KeepJobFlowAliveWhenNoSteps": true}}),
    );
    end_cluster(&world);
    let lists = list_block("all", "")
        + &list_block(
            "cores",
            "instance_fleet_type = \"CORE\"\ncluster_name_prefix = \"etl01\"",
        )
        + &list_block("one", "cluster_id = \"j-ETL007\"");

    let queried = world.query(&lists, &[]);

    let found = queried.found();
    let count = |list: &str| {
        found
            .iter()
            .filter(|fleet| fleet["address"] == format!("list.emr_instance_fleet.{list}"))
            .count()
    };
    assert_eq!([count("all"), count("cores"), count("one")], [250, 10, 2]);
    assert_eq!(queried.bodies("ListClusters").len(), 2 * 3);
    assert_eq!(queried.bodies(LIST).len(), 126);
}

#[test]
fn a_query_generates_imports_that_change_nothing() {
    let world = World::new();
    world.query(
        &list_block("all", ""),
        &["-generate-config-out=generated.tf"],
    );
    world.remove("main.tfquery.hcl");

    assert!(world.apply("").writes().is_empty());
    assert_eq!(world.state().addresses().len(), 2);
}
