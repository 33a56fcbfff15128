//! Each change takes the cheapest path.

use super::*;

fn disruption(world: &World) -> Value {
    world.state().attributes(CLUSTER)["disruption"].take()
}

#[test]
fn the_clusters_own_settings_change_in_place_and_return_to_their_defaults() {
    let world = World::new();
    world.apply(&cluster(MASTER_GROUP));
    let changed = cluster(&format!(
        "{MASTER_GROUP}termination_protection = true\nunhealthy_node_replacement = true\n\
         step_concurrency_level = 4\ntags = {{ team = \"data\" }}\nauto_termination_policy {{}}\n\
         visible_to_all_users = false\nlist_steps_states = [\"PENDING\"]"
    ));
    let both = [
        "SetTerminationProtection",
        "SetUnhealthyNodeReplacement",
        "ModifyCluster",
    ];
    let apply = world.apply(&changed);
    let sent = [&both[..], &["PutAutoTerminationPolicy", "AddTags"]].concat();
    assert_eq!(apply.write_operations(), sent);
    assert_eq!(
        apply.body("PutAutoTerminationPolicy")["AutoTerminationPolicy"]["IdleTimeout"],
        3600
    );
    assert_eq!(disruption(&world), "none");

    let id = world.state().id(CLUSTER);
    call(
        &world,
        "RemoveAutoTerminationPolicy",
        json!({"ClusterId": id}),
    );
    assert_eq!(
        world.apply(&changed).write_operations(),
        ["PutAutoTerminationPolicy"]
    );

    let sent = [&both[..], &["RemoveAutoTerminationPolicy", "RemoveTags"]].concat();
    assert_eq!(world.apply(&cluster(MASTER_GROUP)).write_operations(), sent);

    let off = format!("{MASTER_GROUP}keep_job_flow_alive_when_no_steps = false\n");
    let guarded = world.plan_error(&cluster(&format!("{off}max_disruption = \"restart\"")));
    guarded.errors().expect(&[
        "max_disruption forbids",
        "keep_job_flow_alive_when_no_steps",
    ]);
    let ending = world.plan(&cluster(&off));
    assert_eq!(ending.action(CLUSTER), Action::Update);
    assert_eq!(ending.after(CLUSTER)["disruption"], "replace");
    ending
        .warnings()
        .expect(&["Without keep-alive", "HDFS is lost"]);
    let apply = ending.try_apply().succeeded();
    assert_eq!(apply.write_operations(), ["SetKeepJobFlowAliveWhenNoSteps"]);
}

#[test]
fn a_core_group_is_resized_in_place_and_a_shrink_is_announced_and_guarded() {
    let world = World::new();
    world.apply(&cluster(&groups(2, "")));
    let grown = world.apply(&cluster(&groups(5, "")));
    assert_eq!(
        grown.body(MODIFY_GROUPS)["InstanceGroups"][0]["InstanceCount"],
        5
    );
    assert!(grown.warnings().is_empty(), "{grown}");
    assert_eq!(disruption(&world), "none");

    let guarded = cluster(&(groups(3, "") + "max_disruption = \"none\""));
    let fields = ["max_disruption", "core_instance_group.instance_count"];
    world.plan_error(&guarded).errors().expect(&fields);

    control(&world, |controls| controls.core_nodes_needed = Some(4));
    let shrunk = world.apply(&cluster(&groups(3, "")));
    shrunk.warnings().expect(&["will shrink", "HDFS"]);
    shrunk.warnings().expect(&["has 4 nodes, and not 3"]);
    assert_eq!(disruption(&world), "shrink");

    // What was planned as growth has become a shrink.
    let plan = world.plan(&cluster(&(groups(6, "") + "tags = { a = \"b\" }")));
    rescale(&world, &world.state().id(CLUSTER), 9);
    let late = plan.try_apply().failed();
    late.errors()
        .expect(&["now has 9 core nodes", "Plan again"]);
    assert!(late.writes().is_empty());

    control(&world, |controls| controls.suspend_resizes = true);
    let stuck = world.apply_error(&cluster(&groups(12, "")));
    stuck.errors().expect(&["SUSPENDED", "failed to bootstrap"]);
}

#[test]
fn a_core_fleet_gets_new_targets_and_types_in_place_beside_a_task_fleet() {
    let world = World::new();
    let task = super::super::fleet_on("task", "${emr_cluster.etl.id}", &super::super::spot(2));
    world.apply(&(cluster(&fleets(2, "")) + &task));

    let more = format!(
        "target_spot_capacity = 3\n{}",
        instance_type("r5.xlarge", "")
    );
    let apply = world.apply(&(cluster(&fleets(2, &more)) + &task));
    assert_eq!(
        Vec::from_iter(apply.actions()),
        [(CLUSTER.into(), Action::Update)]
    );
    let sent = &apply.body(MODIFY)["InstanceFleet"];
    assert_eq!(
        (&sent["TargetOnDemandCapacity"], &sent["TargetSpotCapacity"]),
        (&json!(2), &json!(3))
    );
    assert_eq!(sent["InstanceTypeConfigs"].as_array().unwrap().len(), 2);
    let core = &world.state().attributes(CLUSTER)["core_instance_fleet"][0];
    assert_eq!(core["provisioned_spot_capacity"], 3);

    let smaller = world.plan(&(cluster(&fleets(1, &more)) + &task));
    smaller
        .warnings()
        .expect(&["will shrink", "target_on_demand_capacity"]);

    let replaced = cluster(&(fleets(2, &more) + "log_uri = \"s3://logs\"")) + &task;
    assert_eq!(world.apply(&replaced).actions().len(), 2);
    world.destroy();
}

#[test]
fn a_scalers_work_is_no_diff_and_undoing_it_is_announced() {
    let world = World::new();
    let with_role = |body: String| cluster(&(body + "autoscaling_role = \"scaling\""));
    let config =
        |count, policy: &str| with_role(groups(count, policy)) + &named("managed", &fleets(2, ""));
    world.apply(&config(2, &policy(10)));
    let (id, managed) = (
        world.state().id(CLUSTER),
        world.state().id("emr_cluster.managed"),
    );

    // By hand, it is drift.
    rescale(&world, &managed, 7);
    assert_eq!(
        world
            .plan(&config(2, &policy(10)))
            .action("emr_cluster.managed"),
        Action::Update
    );
    let limits = json!({"UnitType": "InstanceFleetUnits", "MinimumCapacityUnits": 1, "MaximumCapacityUnits": 9});
    let input = json!({"ClusterId": managed, "ManagedScalingPolicy": {"ComputeLimits": limits}});
    call(&world, "PutManagedScalingPolicy", input);
    rescale(&world, &id, 7);
    world.plan(&config(2, &policy(10))).assert_empty();
    assert_eq!(
        world.apply(&config(2, &policy(20))).write_operations(),
        ["PutAutoScalingPolicy"]
    );

    let edited = world.plan(&config(3, &policy(20)));
    edited.warnings().expect(&["undoes the work", "7"]);
    edited.warnings().expect(&["will shrink"]);

    let removed = world.try_apply(&config(2, "")).succeeded();
    removed.warnings().expect(&["keeps the 7 nodes"]);
    assert_eq!(removed.write_operations(), ["RemoveAutoScalingPolicy"]);
    assert_eq!(
        world.apply(&config(2, "")).write_operations(),
        [MODIFY_GROUPS]
    );
    assert_eq!(disruption(&world), "shrink");
}

#[test]
fn ignore_changes_leaves_the_core_size_alone() {
    let world = World::new();
    let ignoring = "lifecycle { ignore_changes = [core_instance_group[0].instance_count, step, kerberos_attributes] }\n";
    world.apply(&cluster(&(groups(2, "") + ignoring)));
    rescale(&world, &world.state().id(CLUSTER), 7);
    let tagged = cluster(&(groups(2, "") + ignoring + &step("ignored") + "tags = { a = \"b\" }"));
    assert_eq!(world.apply(&tagged).write_operations(), ["AddTags"]);
}

#[test]
fn a_replacement_names_its_fields_and_says_that_hdfs_is_lost() {
    let script = |name: &str| {
        block(
            "bootstrap_action",
            &format!("name = \"s\"\npath = \"s3://b/{name}\""),
        )
    };
    let network = |more: &str| {
        let body =
            format!("instance_profile = \"nodes\"\nadditional_master_security_groups = \"{more}\"");
        MASTER_GROUP.to_owned() + &block("ec2_attributes", &body)
    };
    let volume = |size: u32| {
        groups(
            2,
            &block("ebs_config", &format!("type = \"gp3\"\nsize = {size}")),
        )
    };
    let master = |more: &str| format!("{MASTER_GROUP}{more}");
    let cases = [
        (
            "bootstrap_action.path",
            master(&script("a")),
            master(&script("b")),
        ),
        (
            "bootstrap_action.path",
            master(&(script("a") + &script("b"))),
            master(&(script("b") + &script("a"))),
        ),
        (
            "ec2_attributes.additional_master_security_groups",
            network("sg-1"),
            network("sg-1,sg-2"),
        ),
        ("core_instance_group.ebs_config", volume(50), volume(100)),
        ("core_instance_group", groups(2, ""), master("")),
        ("core_instance_fleet", MASTER_FLEET.into(), fleets(1, "")),
        (
            "master_instance_fleet, master_instance_group",
            master(""),
            MASTER_FLEET.into(),
        ),
        (
            "master_instance_fleet.instance_type_configs",
            MASTER_FLEET.into(),
            MASTER_FLEET.replace("m5", "m6i"),
        ),
        (
            "applications",
            master(""),
            master("applications = [\"Spark\"]"),
        ),
    ];
    let config = |after: bool| -> String {
        let each = cases.iter().enumerate();
        each.map(|(index, case)| named(&format!("c{index}"), if after { &case.2 } else { &case.1 }))
            .collect()
    };
    let world = World::new();
    world.try_apply(&config(false)).succeeded();
    let plan = world.plan(&config(true));
    for (index, (fields, ..)) in cases.iter().enumerate() {
        let address = format!("emr_cluster.c{index}");
        assert_eq!(plan.action(&address), Action::Replace, "{fields}");
        let blame = format!("Because of: {fields}.");
        plan.warnings()
            .about(&address)
            .expect(&["will replace", &blame, "HDFS is lost"]);
    }
}

#[test]
fn another_spelling_of_what_the_cluster_has_sends_nothing() {
    let world = World::new();
    let body = |top: &str, network: &str, volumes: &str| {
        cluster(&format!(
            "{top}\n{}{}",
            block("ec2_attributes", network),
            groups(2, volumes)
        ))
    };
    world.apply(&body(
        "log_uri = \"s3://logs/etl\"\napplications = [\"spark\", \"HIVE\"]\nadditional_info = \"{\\\"a\\\":1}\"",
        "instance_profile = \"nodes\"\nsubnet_id = \"subnet-1\"\nadditional_slave_security_groups = \"sg-1,sg-2\"",
        "",
    ));
    let default_volumes = block(
        "ebs_config",
        "type = \"gp2\"\nsize = 32\nvolumes_per_instance = 2",
    );
    let respelled = body(
        "log_uri = \"s3n://logs/etl/\"\napplications = [\"Hive\", \"Spark\"]\nadditional_info = \"{ \\\"a\\\": 1 }\"\n\
         os_release_label = \"2023.6.20241031.0\"\nstep = []\nplacement_group_config = []\ncustom_ami_id = \"\"",
        "instance_profile = \"arn:aws:iam::123456789012:instance-profile/nodes\"\nsubnet_ids = [\"subnet-1\"]\n\
         additional_slave_security_groups = \"sg-2, sg-1,\"",
        &default_volumes,
    );
    assert!(world.apply(&respelled).writes().is_empty());
}

#[test]
fn default_tags_are_merged_and_other_peoples_tags_are_left_alone() {
    let world = World::new();
    let defaults = |tags: &str| {
        let settings = format!("aws {{\ndefault_tags {{ tags = {tags} }}");
        world.write(
            "provider.tf",
            world.sandbox.provider_block().replace("aws {", &settings),
        );
    };
    let config = cluster(&format!("{MASTER_GROUP}tags = {{ team = \"data\" }}"));
    defaults("{ env = \"dev\", team = \"all\" }");
    world.apply(&config);
    assert_eq!(
        world.state().attributes(CLUSTER)["tags_all"],
        json!({"env": "dev", "team": "data"})
    );

    let id = world.state().id(CLUSTER);
    call(
        &world,
        "AddTags",
        json!({"ResourceId": id, "Tags": [{"Key": "theirs", "Value": "x"}]}),
    );
    defaults("{ cost = \"7\" }");
    let apply = world.apply(&config);
    assert_eq!(apply.body("RemoveTags")["TagKeys"], json!(["env"]));
    let tags = json!({"cost": "7", "team": "data", "theirs": "x"});
    assert_eq!(world.state().attributes(CLUSTER)["effective_tags"], tags);
}

#[test]
fn variables_add_to_default_tags_and_to_ignore_tags() {
    let world = World::new();
    let settings = "aws {\ndefault_tags { tags = { env = \"dev\" } }\n\
        ignore_tags {\nkeys = [\"backup\"]\nkey_prefixes = [\"scan/\"]\n}";
    let provider = world.sandbox.provider_block().replace("aws {", settings);
    world.write("provider.tf", provider);
    world.set_env("TF_AWS_DEFAULT_TAGS_env", "outranked");
    world.set_env("TF_AWS_DEFAULT_TAGS_Owner", "ci");
    world.set_env("TF_AWS_IGNORE_TAGS_KEYS", "patched, cost center");
    world.set_env("TF_AWS_IGNORE_TAGS_KEY_PREFIXES", "audit-");
    let config = cluster(MASTER_GROUP);
    world.try_apply(&config).succeeded();
    let attribute = |name: &str| world.state().attributes(CLUSTER)[name].take();
    assert_eq!(attribute("tags_all"), json!({"env": "dev", "Owner": "ci"}));

    let id = world.state().id(CLUSTER);
    let keys = ["backup", "backups", "scan/last", "cost center", "audit-1"];
    let tags = keys.map(|key| json!({"Key": key, "Value": "x"}));
    call(&world, "AddTags", json!({"ResourceId": id, "Tags": tags}));
    world.forget_state();
    world.import(&config, CLUSTER, &id);
    assert_eq!(attribute("tags"), json!({"backups": "x"}));
}

#[test]
fn a_read_outlives_each_way_in_which_auto_termination_is_refused() {
    let world = World::new();
    let config = cluster(MASTER_GROUP)
        + &named(
            "idle",
            &format!("{MASTER_GROUP}auto_termination_policy {{}}"),
        );
    world.try_apply(&config).succeeded();
    for kind in [
        "ValidationException",
        "UnknownOperationException",
        "AccessDeniedException",
    ] {
        world.sandbox.clear_faults();
        let when = When::operation("GetAutoTerminationPolicy").always();
        world
            .sandbox
            .inject(when, refusal(kind, "Not available for this account"));
        world.plan(&config).assert_empty();
    }
}

#[test]
fn a_kerberos_password_may_become_write_only_and_then_is_in_no_state() {
    let world = World::new();
    let config = |password: &str| {
        let kerberos = block(
            "kerberos_attributes",
            &format!("realm = \"EC2.INTERNAL\"\n{password}"),
        );
        cluster(&format!("{MASTER_GROUP}{kerberos}"))
    };
    world.apply(&config("kdc_admin_password = \"first-secret\""));
    let write_only = |secret: &str, version: u32| {
        config(&format!(
            "kdc_admin_password_wo = \"{secret}\"\nkdc_admin_password_wo_version = {version}"
        ))
    };
    assert!(
        world
            .apply(&write_only("first-secret", 1))
            .writes()
            .is_empty()
    );

    let replaced = world.apply(&write_only("second-secret", 2));
    assert_eq!(
        replaced.body(RUN)["KerberosAttributes"]["KdcAdminPassword"],
        "second-secret"
    );
    assert!(!world.read("terraform.tfstate").contains("-secret"));
}

#[test]
fn a_new_write_only_password_is_sent_and_may_become_plain() {
    let world = World::new();
    let config = |password: &str, more: &str| {
        let logins = format!("realm = \"R\"\nkdc_admin_password_wo = \"kdc-secret\"\n{password}");
        let kerberos = block("kerberos_attributes", &logins);
        cluster(&format!("{MASTER_GROUP}{kerberos}{more}"))
    };
    world.apply(&config("", ""));
    let write_only = "cross_realm_trust_principal_password_wo = \"trust-secret\"";
    let ignoring = "tags = { a = \"b\" }\nlifecycle { ignore_changes = [kerberos_attributes] }";
    let ignored = world.apply(&config(write_only, ignoring));
    assert_eq!(ignored.write_operations(), ["AddTags"]);

    let added = world.apply(&config(write_only, ""));
    added
        .warnings()
        .expect(&["will replace", "cross_realm_trust_principal_password_wo"]);
    let sent = added.body(RUN)["KerberosAttributes"].take();
    assert_eq!(sent["CrossRealmTrustPrincipalPassword"], "trust-secret");

    let plain = world.apply(&config(&write_only.replace("_wo", ""), ""));
    assert!(plain.writes().is_empty(), "{plain}");
}
