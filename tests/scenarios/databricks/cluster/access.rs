//! The access mode, and whom a dedicated cluster is for.

use base64::prelude::*;

use super::adoption::by_id;
use super::*;

fn mode(name: &str) -> String {
    etl(&format!("data_security_mode = {name:?}"))
}

#[test]
fn no_security_differs_from_the_workspaces_default_whatever_that_reads_back_as() {
    for (default, omits_spec) in [
        (None, false),
        (Some("USER_ISOLATION"), false),
        (Some("USER_ISOLATION"), true),
    ] {
        let world = workspace();
        world.set_quirks(|quirks| {
            quirks.default_access_mode = default.map(String::from);
            quirks.omits_spec = omits_spec;
        });
        world.apply(&etl(""));

        let added = world.apply(&mode("NONE"));
        added
            .warnings()
            .expect(&["will restart", "data_security_mode"]);
        assert_eq!(added.body("clusters/edit")["data_security_mode"], "NONE");

        let removed = world.apply(&etl(""));
        assert_eq!(
            removed.body("clusters/edit").get("data_security_mode"),
            None
        );
    }
}

#[test]
fn state_that_took_no_security_for_no_mode_plans_empty() {
    let world = workspace();
    let config = mode("NONE") + &cluster("unset", "");
    world.apply(&config);
    let ids = ["etl", "unset"].map(|name| world.id(name));
    world.sandbox.with(|cloud: &mut Databricks, _| {
        for (id, mode) in ids.iter().zip([Value::Null, "NONE".into()]) {
            let cluster = cloud.clusters.get_mut(id).unwrap();
            cluster.spec["data_security_mode"] = mode.clone();
            cluster.effective["data_security_mode"] = mode;
        }
    });
    assert_eq!(restart_warnings(&world.plan(&config)).len(), 2);

    let mut resources = world.state().json["resources"].clone();
    for resource in resources.as_array_mut().unwrap() {
        resource["instances"][0]["private"] = BASE64_STANDARD
            .encode(r#"{"sparkfleet":{"source":"applied"}}"#)
            .into();
    }
    world.seed_state(resources);

    world.plan(&config).assert_empty();
    assert_no_writes(&world.apply(&config));
}

#[test]
fn after_an_import_and_one_apply_auto_is_sent() {
    let world = workspace();
    let settings = json!({"node_type_id": "i3.xlarge", "num_workers": 0, "autotermination_minutes": 60, "data_security_mode": "SINGLE_USER"});
    let import = by_id("etl", &world.create("etl", settings));
    assert_no_writes(&world.apply(&(mode("SINGLE_USER") + &import)));

    let apply = world.apply(&mode("DATA_SECURITY_MODE_AUTO"));

    apply
        .warnings()
        .expect(&["will restart", "data_security_mode"]);
    assert_eq!(
        apply.body("clusters/edit")["data_security_mode"],
        "DATA_SECURITY_MODE_AUTO"
    );
}

#[test]
fn only_a_written_name_changes_the_user() {
    let world = workspace();
    let user = |name: &str| {
        etl(&format!(
            "data_security_mode = \"SINGLE_USER\"\nsingle_user_name = {name:?}"
        ))
    };
    world.apply(&user("ana@example.com"));

    for config in [
        renamed(&mode("SINGLE_USER")),
        mode("LEGACY_SINGLE_USER_STANDARD"),
    ] {
        assert_eq!(
            world.apply(&config).body("clusters/edit")["single_user_name"],
            "ana@example.com"
        );
    }
    world.apply(&user("bo@example.com"));
    assert_eq!(world.live("etl")["single_user_name"], "bo@example.com");

    let shared = world.apply(&mode("USER_ISOLATION")).body("clusters/edit");
    assert_eq!(shared.get("single_user_name"), None);
}
