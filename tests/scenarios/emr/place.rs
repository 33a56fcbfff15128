//! "Not valid" means gone only in the account and region where the fleet was seen.

use sparkfleet::sandbox::emr::{ACCESS_KEY, ACCOUNT, OTHER_ACCESS_KEY, OTHER_ACCOUNT};
use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;
use crate::harness::Action;

fn edit_provider(world: &World, from: &str, to: &str) {
    let block = world.read("provider.tf");
    assert!(block.contains(from));
    world.write("provider.tf", block.replacen(from, to, 1));
}

/// As two months after the cluster's end.
fn expire_cluster(world: &World) {
    let refusal = json!({"__type": "InvalidRequestException", "Message": "Cluster id 'j-SANDBOX' is not valid."});
    world.sandbox.inject(
        When::operation(LIST).always(),
        Fault::Reply(Reply::json(400, refusal)),
    );
}

#[test]
fn another_accounts_keys_fail_a_read_an_update_a_destroy_and_a_replacement() {
    let world = World::new();
    let created = world.try_apply(&fleet(&spot(2))).succeeded();
    assert_eq!(created.bodies(WHO_AM_I).len(), 1);
    edit_provider(&world, ACCESS_KEY, OTHER_ACCESS_KEY);

    for command in [
        &["plan"][..],
        &["apply", "-auto-approve", "-refresh=false"],
        &["destroy", "-auto-approve", "-refresh=false"],
        &[
            "apply",
            "-auto-approve",
            "-refresh=false",
            &format!("-replace={FLEET}"),
        ],
    ] {
        let failed = world.step(&fleet(&spot(3)), command).failed();
        failed
            .errors()
            .expect(&["account", ACCOUNT, OTHER_ACCOUNT, "state rm"]);
        assert_eq!(world.state().addresses(), [FLEET]);
    }

    // What counts is the account after every role, and not the keys.
    let role =
        format!("aws {{\nassume_role {{\nrole_arn = \"arn:aws:iam::{ACCOUNT}:role/deploy\"\n}}");
    edit_provider(&world, "aws {", &role);
    expire_cluster(&world);
    let destroyed = world.run(&["destroy", "-json", "-auto-approve", "-refresh=false"]);
    destroyed
        .succeeded()
        .warnings()
        .expect(&["taken for gone", CLUSTER_ID, REGION]);
}

#[test]
fn the_account_is_noted_at_the_first_read_that_can_learn_it() {
    let (world, config) = (World::new(), fleet(&spot(2)));
    world
        .sandbox
        .inject(When::operation(WHO_AM_I).always(), Fault::Unavailable);
    let created = world.try_apply(&config).succeeded();
    assert!(created.warnings().is_empty());
    assert_eq!(created.bodies(WHO_AM_I).len(), 1);
    world.sandbox.clear_faults();

    let asked = || world.try_apply(&config).succeeded().bodies(WHO_AM_I).len();
    assert_eq!([asked(), asked()], [1, 0]);

    edit_provider(&world, ACCESS_KEY, OTHER_ACCESS_KEY);
    world.plan_error(&config).errors().expect(&[OTHER_ACCOUNT]);
}

#[test]
fn a_fleet_is_gone_with_a_warning_when_sts_will_not_say_the_account() {
    let (world, config) = (World::new(), fleet(&spot(2)));
    world.try_apply(&config).succeeded();
    world
        .sandbox
        .inject(When::operation(WHO_AM_I).always(), Fault::Unavailable);
    expire_cluster(&world);

    let plan = world.plan(&config);

    assert_eq!(plan.action(FLEET), Action::Create);
    plan.warnings()
        .expect(&["taken for gone", CLUSTER_ID, REGION]);
}

#[test]
fn a_fleet_that_is_missing_at_its_takeover_stays_in_state() {
    let world = World::new();
    add_cluster(&world, "j-IRELAND", "eu-west-1");
    let attributes = json!({"id": "if-OFFICIAL", "cluster_id": "j-IRELAND"});
    world.seed_state(json!([{
        "mode": "managed",
        "type": "emr_instance_fleet",
        "name": "task",
        "provider": "provider[\"terraform.local/local/sparkfleet\"]",
        "instances": [{"schema_version": 0, "attributes": attributes}],
    }]));

    let failed = world.apply_error(&fleet_on("task", "j-IRELAND", &spot(2)));

    failed.errors().expect(&["region us-east-1", "state rm"]);
    assert_eq!(world.state().addresses(), [FLEET]);
}

#[test]
fn an_empty_region_is_the_providers_and_the_fleet_then_stays_there() {
    let world = World::new();
    let config = fleet(&format!("region = \"\"\n{}", spot(2)));
    world.apply(&config);

    world.forget_state();
    let identity = format!(
        "import {{\nprovider = sparkfleet\nto = {FLEET}\nidentity = {{ cluster_id = \"{CLUSTER_ID}\", instance_fleet_id = {}, region = \"\" }}\n}}\n",
        live(&world, "TASK")["Id"]
    );
    assert!(world.apply(&(identity + &config)).writes().is_empty());
    world.forget_state();
    let by_id = import_block(FLEET, &import_id(&world, "TASK"));
    assert!(world.apply(&(by_id + &config)).writes().is_empty());

    let filter =
        "region = \"\"\ncluster_id = \"\"\ncluster_name_prefix = \"\"\ninstance_fleet_type = \"\"";
    let list = format!(
        "list \"emr_instance_fleet\" \"all\" {{\nprovider = sparkfleet\n{}}}",
        block("config", filter)
    );
    assert_eq!(world.query(&list, &[]).found().len(), 3);

    edit_provider(&world, &format!("\"{REGION}\""), "\"eu-west-1\"");
    world.plan(&config).assert_empty();
    assert_eq!(world.destroy().write_operations(), [MODIFY]);
}

#[test]
fn an_empty_region_in_the_provider_block_is_the_environments() {
    let world = World::new();
    edit_provider(&world, &format!("\"{REGION}\""), "\"\"");
    world.set_env("AWS_REGION", REGION);

    world.try_apply(&fleet(&spot(2))).succeeded();

    assert_eq!(world.state().attributes(FLEET)["region"], REGION);
}
