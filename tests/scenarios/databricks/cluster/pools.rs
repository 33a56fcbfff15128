//! Clusters on pools.

use super::*;

const ON_POOL: &str = "instance_pool_id = databricks_instance_pool.warm.id";

fn pool(name: &str, node_type: &str) -> String {
    format!(
        "resource \"databricks_instance_pool\" {name:?} {{
           provider                              = sparkfleet
           instance_pool_name                    = {name:?}
           node_type_id                          = {node_type:?}
           idle_instance_autotermination_minutes = 15
           custom_tags                           = {{ pool = {name:?} }}
         }}\n"
    )
}

fn node_types(world: &World) -> [Value; 2] {
    let state = world.state().attributes(ETL);
    ["node_type_id", "driver_node_type_id"].map(|field| state[field].clone())
}

#[test]
fn a_cluster_moves_onto_a_pool_follows_its_replacement_and_moves_off() {
    let world = workspace();
    world.apply(&(etl("") + &pool("warm", "m5.large")));

    let onto = world.apply(&(bare("etl", ON_POOL) + &pool("warm", "m5.large")));
    assert_eq!(node_types(&world), ["m5.large"; 2]);
    assert_eq!(
        world.state().attributes(ETL)["default_tags"]["pool"],
        "warm"
    );

    let follow = world.apply(&(bare("etl", ON_POOL) + &pool("warm", "c5.2xlarge")));
    follow
        .warnings()
        .expect(&["restart cluster \"etl\"", "instance_pool_id"]);
    assert_eq!(node_types(&world), ["c5.2xlarge"; 2]);
    let new_pool = world.state().id("databricks_instance_pool.warm");
    assert_eq!(
        world.state().attributes(ETL)["driver_instance_pool_id"],
        new_pool
    );

    for edit in [onto, follow].map(|apply| apply.body("clusters/edit")) {
        let inherited = [
            "node_type_id",
            "driver_node_type_id",
            "driver_instance_pool_id",
            "enable_elastic_disk",
        ];
        assert_eq!(inherited.map(|field| edit.get(field)), [None; 4]);
    }

    world.apply(&(etl("") + &pool("warm", "c5.2xlarge")));
    assert_eq!(node_types(&world), ["i3.xlarge"; 2]);
    assert_eq!(
        world.state().attributes(ETL)["driver_instance_pool_id"],
        Value::Null
    );
    assert_eq!(world.restarts("etl"), 3);
}

#[test]
fn what_the_pool_decides_is_not_sent_and_never_a_diff() {
    let world = workspace();
    let config = |zone: &str| {
        let body = format!(
            "{ON_POOL}
             enable_elastic_disk = false
             aws_attributes {{
               zone_id              = {zone:?}
               availability         = \"ON_DEMAND\"
               instance_profile_arn = \"arn:aws:iam::123456789012:instance-profile/etl\"
             }}"
        );
        bare("etl", &body) + &pool("warm", "m5.large")
    };

    let apply = world.apply(&config("us-east-1a"));
    for field in [
        "enable_elastic_disk",
        "aws_attributes.zone_id",
        "aws_attributes.availability",
    ] {
        apply
            .warnings()
            .expect(&[field, "the cluster's pool decides it"]);
    }
    let profile = json!({"instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/etl"});
    assert_eq!(apply.body("clusters/create")["aws_attributes"], profile);

    let apply = world.apply(&config("us-east-1c"));
    assert_no_writes(&apply);
    assert_no_restart_warning(&apply);
}

#[test]
fn a_removed_driver_pool_follows_the_workers_again() {
    let world = workspace();
    let pools = pool("warm", "m5.large") + &pool("driver", "r6id.2xlarge");
    let driver = "driver_instance_pool_id = databricks_instance_pool.driver.id";
    world.apply(&(bare("etl", &format!("{ON_POOL}\n{driver}")) + &pools));
    assert_eq!(node_types(&world), ["m5.large", "r6id.2xlarge"]);

    world.apply(&(bare("etl", ON_POOL) + &pools));

    assert_eq!(node_types(&world), ["m5.large"; 2]);
}
