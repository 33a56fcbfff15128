//! `read_only`.

use super::*;
use crate::harness::Step;

const VARIABLE: &str = "SPARKFLEET_READ_ONLY";
const ALL: [&str; 4] = [POOL, CLUSTER, FLEET, DATAPROC];

#[track_caller]
fn assert_refused(step: Step, addresses: &[&str], setting: &str) {
    let step = step.failed();
    assert_eq!(step.write_operations(), [""; 0]);
    let errors = step.errors();
    assert_eq!(errors.len(), addresses.len(), "{step}");
    assert!(errors.iter().all(|error| error.mentions(setting)), "{step}");
}

#[test]
fn no_create_update_or_destroy_is_sent_and_state_stays() {
    let world = World::new();
    let (first, second) = (
        sized("2", "") + &pool(""),
        sized("3", "") + &pool("max_capacity = 3"),
    );
    set_top_level(&world, "read_only = true");
    assert_refused(world.try_apply(&first), &ALL, "The provider's read_only");
    assert_eq!(world.state().addresses(), [""; 0]);

    set_top_level(&world, "read_only = false");
    world.apply(&first);
    let stored = || ALL.map(|address| world.state().attributes(address).clone());
    let before = stored();

    // A `false` in the config does not overrule it.
    world.set_env(VARIABLE, "TRUE");
    assert_refused(world.try_apply(&second), &ALL, VARIABLE);
    assert_eq!(stored(), before);
    assert_eq!(world.plan(&second).actions().len(), ALL.len());
    assert_refused(world.try_destroy(), &ALL, VARIABLE);
    assert_eq!(stored(), before);

    world.set_env(VARIABLE, "");
    world.apply(&second);
}

#[test]
fn an_import_a_query_and_a_change_of_state_alone_work() {
    let world = World::new();
    world.apply(&(sized("2", "") + &pool("")));
    let import = |address: &str| {
        let id = match (address, world.state().id(address)) {
            (FLEET, id) => format!("j-SANDBOX/{id}"),
            (_, id) => id,
        };
        format!("import {{\nprovider = sparkfleet\nto = {address}\nid = {id:?}\n}}\n")
    };
    let imports = ALL.map(import).concat();
    world.forget_state();
    set_top_level(&world, "read_only = true");

    let limit = "max_disruption = \"none\"";
    let apply = world.apply(&(sized("2", limit) + &pool(limit) + &imports));

    assert_eq!(apply.write_operations(), [""; 0]);
    assert_eq!(world.state().addresses().len(), ALL.len());
    let listed = world.query(
        "list \"databricks_cluster\" \"all\" {\nprovider = sparkfleet\n}",
        &[],
    );
    assert_eq!(listed.found().len(), 1);
}

#[test]
fn adopting_a_fleet_that_needs_a_resize_leaves_no_entry() {
    let world = World::new();
    world.set_env(VARIABLE, "1");
    let body =
        "cluster_id = \"j-SANDBOX\"\ninstance_fleet_type = \"CORE\"\ntarget_on_demand_capacity = 9";

    assert_refused(world.try_apply(&resource(FLEET, body)), &[FLEET], VARIABLE);

    assert_eq!(world.state().addresses(), [""; 0]);
}

#[test]
fn a_replacement_keeps_an_entry_that_its_destroy_would_only_release() {
    let world = World::new();
    let config = dataproc("2", "0", "deletion_policy = \"ABANDON\"");
    world.apply(&config);
    world.set_env(VARIABLE, "true");

    let renamed = world.try_apply(&config.replace("\"etl\"", "\"other\""));

    assert_refused(renamed, &[DATAPROC], VARIABLE);
    assert_eq!(world.state().addresses(), [DATAPROC]);
    assert_eq!(world.destroy().write_operations(), [""; 0]);
}

#[test]
fn a_value_that_is_no_boolean_allows_nothing() {
    let world = World::new();
    world.set_env(VARIABLE, "yes");

    let apply = world.try_apply(&pool("")).failed();

    apply.errors().expect(&[VARIABLE, "true or false"]);
    assert!(apply.requests().is_empty());
}
