//! Imports, queries and generated config.

use super::*;
use crate::harness::Cli;

#[test]
fn a_cluster_with_every_field_is_imported_under_its_own_config_and_under_a_generated_one() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let (world, config) = (World::with_cli(cli), include_str!("every_field.tf"));
        world.try_apply(config).succeeded();
        let state = world.state();
        let import =
            |address: &String| import_block(address, &format!("{}@us-east-1", state.id(address)));
        let imports: String = state.addresses().iter().map(import).collect();

        world.forget_state();
        assert!(world.apply(&(imports.clone() + config)).writes().is_empty());

        world.forget_state();
        world.plan_with(&imports, &["-generate-config-out=generated.tf"]);
        let generated = world.read("generated.tf");
        for kept in [
            "s3://scripts/setup.sh",
            "sg-master",
            "YARNMemoryAvailablePercentage",
            "r5.xlarge",
        ] {
            assert!(generated.contains(kept), "{kept}\n{generated}");
        }
        assert!(world.apply(&imports).writes().is_empty());
    }
}

#[test]
fn a_query_finds_running_clusters_and_their_identities_import_them() {
    let (world, config) = (World::new(), cluster(&groups(2, "")));
    world.try_apply(&config).succeeded();
    let id = world.state().id(CLUSTER);
    let lists = "list \"emr_cluster\" \"some\" {\nprovider = sparkfleet\ninclude_resource = true\nconfig { name_prefix = \"et\" }\n}";
    let found = world.query(lists, &[]).found();
    let identity = json!({"id": id, "region": "us-east-1"});
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| &it["identity"])),
        [&identity]
    );

    world.forget_state();
    let import =
        format!("import {{\nprovider = sparkfleet\nto = {CLUSTER}\nidentity = {identity}\n}}\n");
    let larger = world.apply(&(import + &cluster(&groups(3, ""))));
    assert_eq!(larger.write_operations(), [MODIFY_GROUPS]);

    world.forget_state();
    let missing = world.plan_error(&(import_block(CLUSTER, "j-NONE") + &config));
    missing.errors().expect(&["There is no cluster j-NONE"]);
}
