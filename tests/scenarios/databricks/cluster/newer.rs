//! Settings and libraries that only a later API has.

use super::*;

fn allow(world: &World, names: &[&str]) {
    world.set_quirks(|quirks| {
        quirks.newer_fields = names.iter().map(|name| name.to_string()).collect()
    });
}

#[test]
fn an_edit_repeats_unknown_settings_and_nothing_that_only_replies_have() {
    for omits_spec in [false, true] {
        let world = workspace();
        allow(&world, &["warm_start", "tenancy", "git"]);
        let config = etl("init_scripts {\nfile { destination = \"file:/a\" }\n}");
        world.apply(&config);
        let mut settings = world.live("etl")["spec"].take();
        settings["warm_start"] = true.into();
        settings["aws_attributes"] = json!({"tenancy": "HOST"});
        settings["init_scripts"] =
            json!([{"git": {"path": "b"}}, {"file": {"destination": "file:/a"}}]);
        world.call("clusters/edit", "etl", settings.clone());
        world.set_quirks(|quirks| quirks.omits_spec = omits_spec);
        let id = world.id("etl");
        world.sandbox.with(|cloud: &mut Databricks, _| {
            cloud.clusters.get_mut(&id).unwrap().effective["health_score"] = 9.into();
        });
        world.plan(&config).assert_empty();

        let apply = world.apply(&renamed(&config));

        // Without `spec`, only the service can say that the new member is no setting.
        let edits = apply.bodies("clusters/edit");
        assert_eq!(edits.len(), 1 + usize::from(omits_spec));
        let edit = edits.last().unwrap();
        for field in ["warm_start", "aws_attributes", "init_scripts"] {
            assert_eq!(edit[field], settings[field]);
        }
        assert_eq!(edit.get("health_score"), None);
    }
}

#[test]
fn a_library_of_an_unknown_kind_is_left_alone_and_named_where_it_would_be_lost() {
    let world = workspace();
    allow(&world, &["conda"]);
    let config = |token: &str| etl(&format!("idempotency_token = {token:?}"));
    world.apply(&config("first"));
    let libraries = json!([{"conda": {"package": "scipy"}}, {"pypi": {"package": "rich"}}]);
    world.call("libraries/install", "etl", json!({"libraries": libraries}));

    let replacement = world.plan(&config("second"));
    replacement
        .warnings()
        .expect(&["loses libraries", "library.conda, pypi:rich"]);

    let import = adoption::by_id("etl", &world.id("etl"));
    world.forget_state();
    let apply = world.apply(&(etl(&pypi("rich")) + &import));
    assert_no_writes(&apply);
    apply.warnings().expect(&["does not serve library.conda"]);
    assert_eq!(
        world.state().attributes(ETL)["library"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}
