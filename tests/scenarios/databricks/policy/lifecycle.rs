//! Creating, changing and deleting a policy, and what a plan refuses of one.

use sparkfleet::sandbox::databricks::BUILT_IN_POLICY;

use super::*;

#[test]
fn every_change_is_in_place_and_an_edit_sends_no_zero_limit() {
    let world = workspace();
    let body = "description = \"For ETL\"
        max_clusters_per_user = 2
        libraries {\npypi { package = \"tqdm\" }\n}
        libraries { whl = \"/Volumes/a/b/c.whl\" }\n";
    let created = world.apply(&policy("small", &(definition(at_most(4)) + body)));
    assert_quiet(&created);
    assert_eq!(
        created.body(CREATE),
        json!({
            "name": "small",
            "description": "For ETL",
            "definition": r#"{"num_workers":{"maxValue":4,"type":"range"}}"#,
            "max_clusters_per_user": 2,
            "libraries": [{"pypi": {"package": "tqdm"}}, {"whl": "/Volumes/a/b/c.whl"}],
        })
    );
    let id = world.state().id(SMALL);

    let plan = world.plan(&resource(
        "small",
        "name = \"open\"\nmax_clusters_per_user = 0",
    ));
    assert_eq!(plan.action(SMALL), Action::Update);
    let after = plan.after(SMALL);
    assert_eq!([&after["id"], &after["policy_id"]], [&id, &id]);
    assert_eq!(
        plan.apply().body(EDIT),
        json!({"policy_id": id, "name": "open", "definition": "{}"})
    );

    assert_eq!(
        world.destroy().write_operations(),
        ["policies/clusters/delete"]
    );
}

#[test]
fn json_compares_by_meaning_and_a_real_edit_is_drift() {
    let world = workspace();
    world.apply(&small(at_most(4)));
    let id = world.state().id(SMALL);
    let edit = |text: &str| {
        let policy = json!({"policy_id": id, "name": "small", "definition": text});
        world.sandbox.databricks(EDIT, policy);
    };

    let respelled = " {\r\n \"num_\\u0077orkers\": {\"type\": \"range\", \"maxValue\": 4.0}}\r\n";
    world.write("rules.json", respelled);
    let from_file = policy("small", "definition = file(\"rules.json\")");
    world.plan(&from_file).assert_empty();
    edit(respelled);
    world.plan(&small(at_most(4))).assert_empty();

    edit(&at_most(5).to_string());
    assert_eq!(world.apply(&from_file).write_operations(), [EDIT]);
}

#[test]
fn a_malformed_policy_is_refused_at_plan_and_a_doubtful_one_warned_of() {
    let world = workspace();
    let rule = |rule: Value| definition(json!({"custom_tags.team": rule}));
    let two_kinds = "libraries {\njar = \"a.jar\"\nwhl = \"a.whl\"\n}";
    let family = "policy_family_id = \"personal-vm\"\n";
    let overrides = "policy_family_definition_overrides";
    let long = "n".repeat(101);
    let refused = [
        (
            "text",
            "definition = \"{oops\"".into(),
            ["definition", "not JSON"],
        ),
        (
            "marked",
            "definition = \"\\ufeff{}\"".into(),
            ["definition", "byte order mark"],
        ),
        (
            "array",
            definition(json!([])),
            ["definition", "not an object"],
        ),
        (
            "untyped",
            rule(json!({"value": 1})),
            ["custom_tags.team", "needs a type"],
        ),
        (
            "bare",
            rule(json!("data")),
            ["custom_tags.team", "needs a type"],
        ),
        (
            "fixed",
            rule(json!({"type": "fixed"})),
            ["custom_tags.team", "needs a value"],
        ),
        (
            "listed",
            rule(json!({"type": "allowlist", "values": "a"})),
            ["custom_tags.team", "values"],
        ),
        (
            "regex",
            rule(json!({"type": "regex"})),
            ["custom_tags.team", "needs a pattern"],
        ),
        (
            "range",
            rule(json!({"type": "range", "maxValue": "x"})),
            ["custom_tags.team", "maxValue"],
        ),
        (
            "override",
            overriding(json!({"num_workers": {}})),
            [overrides, "num_workers"],
        ),
        (
            "both",
            definition(json!({})) + family,
            ["definition", "policy_family_id"],
        ),
        (
            "orphan",
            format!("{overrides} = \"{{}}\""),
            [overrides, "policy_family_id"],
        ),
        ("two", two_kinds.into(), ["libraries", "exclude each other"]),
        ("none", "libraries {}".into(), ["libraries", "Set one of"]),
        (&long, String::new(), ["name", "101 characters"]),
    ];
    let doubtful = json!({"node_typ": {"type": "forbidden"}, "num_workers": {"type": "ranged"}});
    let config: String = refused
        .iter()
        .map(|(name, body, _)| policy(name, body))
        .collect();
    let config = config + &policy("doubtful", &definition(doubtful)) + &resource("nameless", "");

    let plan = world.plan_error(&config);

    let address = |name: &str| format!("databricks_cluster_policy.{name}");
    for (name, _, phrases) in &refused {
        plan.errors().about(&address(name)).expect(phrases);
    }
    plan.errors()
        .about(&address("nameless"))
        .expect(&["needs a name"]);
    assert!(plan.errors().about(&address("doubtful")).is_empty());
    plan.warnings()
        .expect(&["\"node_typ\" is not a known path"]);
    plan.warnings().expect(&["num_workers", "\"ranged\""]);
}

#[test]
fn a_sound_policy_gets_no_warning_and_a_broken_one_can_be_imported_and_destroyed() {
    let world = workspace();
    let paths = "autoscale.max_workers aws_attributes.first_on_demand cluster_log_conf.path
        cluster_log_conf.type cluster_log_conf.region cluster_name cluster_type custom_tags.a.b
        dbus_per_hour docker_image.basic_auth.password init_scripts.*.s3.region
        init_scripts.0.volumes.destination spark_conf.* ssh_public_keys.* ssh_public_keys.1
        worker_node_type_flexibility.alternate_node_type_ids workload_type.clients.jobs";
    let forbid = |path| (path, json!({"type": "forbidden", "hidden": true}));
    assert_quiet(&world.plan(&small(paths.split_whitespace().map(forbid).collect())));

    let id = create(&world, json!({"name": "small", "definition": "[]"}));
    let config = small(json!([]));
    world.import(&config, SMALL, &id);
    world.plan(&config).assert_empty();
    world.destroy();
}

#[test]
fn a_policy_moves_to_a_family_and_back() {
    let world = workspace();
    world.apply(&small(at_most(4)));
    let rules = || parsed(&world.state().attributes(SMALL)["definition"]);

    for workers in [2, 3] {
        let plan = world.plan(&policy("small", &overriding(at_most(workers))));
        assert_eq!(plan.unknown(SMALL)["definition"], true);
        assert_eq!(plan.apply().body(EDIT).get("definition"), None);
        assert_eq!(rules()["num_workers"]["maxValue"], workers);
        assert_eq!(rules()["instance_pool_id"]["type"], "forbidden");
    }
    let both = policy("small", &(overriding(at_most(3)) + &definition(json!({}))));
    world
        .plan_error(&both)
        .errors()
        .expect(&["definition", "exclude each other"]);

    world.apply(&small(at_most(4)));
    assert_eq!(rules(), at_most(4));
}

fn personal_compute(label: &str) -> String {
    let body = format!("name = \"Personal Compute\"\n{}", overriding(at_most(2)));
    resource(label, &body)
}

#[test]
fn a_built_in_policy_is_taken_over_and_reset() {
    let world = workspace();
    let overrides = || live(&world, BUILT_IN_POLICY)["policy_family_definition_overrides"].take();
    let plan = world.plan(&personal_compute("small"));
    plan.warnings().expect(&["takes over the built-in policy"]);
    assert_eq!(plan.apply().write_operations(), [EDIT]);
    assert_eq!(world.state().id(SMALL), BUILT_IN_POLICY);

    let moved = personal_compute("small").replace("personal-vm", "job-cluster");
    world
        .plan_error(&moved)
        .errors()
        .expect(&["cannot change its family"]);

    // The old resource's destroy must not undo the new one's create.
    world.apply(&personal_compute("renamed"));
    assert_eq!(parsed(&overrides()), at_most(2));

    assert_eq!(world.destroy().write_operations(), [EDIT]);
    assert_eq!(overrides(), Value::Null);
}

#[test]
fn an_earlier_namesake_is_never_taken_even_after_a_lost_reply() {
    let world = workspace();
    let id = create(&world, json!({"name": "small", "definition": "{}"}));
    world
        .sandbox
        .inject(When::operation(CREATE), Fault::LostReply);

    let apply = world.apply_error(&small(json!({})));

    apply.errors().expect(&["already exists", &id, "Import it"]);
    assert_eq!(world.state().addresses(), [""; 0]);
}

#[test]
fn a_denied_read_is_an_error_and_a_deleted_policy_is_made_again() {
    let world = workspace();
    let config = small(at_most(4));
    world.apply(&config);
    deny(&world, GET);
    world.plan_error(&config).errors().expect(&["Not for you"]);

    world.sandbox.clear_faults();
    let id = json!({"policy_id": world.state().id(SMALL)});
    world.sandbox.databricks("policies/clusters/delete", id);
    assert_eq!(world.plan(&config).action(SMALL), Action::Create);
}
