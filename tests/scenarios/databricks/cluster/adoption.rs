//! Clusters that exist already: import, generated config, and the official provider's state.

use super::*;
use crate::harness::Action;

fn import_block(name: &str, locator: &str) -> String {
    format!(
        "import {{\nprovider = sparkfleet\nto = {}\n{locator}\n}}\n",
        address(name)
    )
}

pub(super) fn by_id(name: &str, id: &str) -> String {
    import_block(name, &format!("id = {id:?}"))
}

#[test]
fn an_import_by_command_id_or_identity_writes_nothing() {
    let world = workspace();
    let body = format!(
        "num_workers = 2\nis_pinned = true\nidempotency_token = \"once\"\n{}",
        pypi("tqdm")
    );
    let names = ["etl", "by_id", "by_identity"];
    let config = names
        .map(|name| cluster(name, &body.replace("once", name)))
        .concat();
    world.apply(&config);
    let [first, second, third] = names.map(|name| world.id(name));
    world.forget_state();

    world.import(&config, ETL, &first);
    let identity = format!("identity = {{ cluster_id = {third:?} }}");
    let apply =
        world.apply(&(config + &by_id("by_id", &second) + &import_block("by_identity", &identity)));

    assert_no_writes(&apply);
    assert_no_restart_warning(&apply);
    assert_eq!(names.map(|name| world.id(name)), [first, second, third]);
}

#[test]
fn an_import_shows_how_the_config_differs() {
    let world = workspace();
    let settings = json!({"node_type_id": "i3.xlarge", "num_workers": 0, "aws_attributes": {"availability": "ON_DEMAND"}});
    let id = world.create("etl", settings);

    let plan = world.plan(&(etl("") + &by_id("etl", &id)));

    plan.warnings().expect(&[
        "will restart",
        "autotermination_minutes, aws_attributes.availability.",
    ]);
}

#[test]
fn a_bad_import_id_says_what_is_wrong() {
    let world = workspace();
    let config = etl("")
        + &by_id("etl", "../clusters?x")
        + &cluster("gone", "")
        + &by_id("gone", "0101-120000-missing");

    let errors = world.plan_error(&config).errors();

    errors.expect(&["../clusters?x", "such as 0101-120000-abcd1234"]);
    errors.expect(&["There is no cluster 0101-120000-missing"]);
}

/// Clusters of several kinds, made outside Terraform, and the blocks that import them.
fn import_assortment(world: &World) -> String {
    let pool = json!({"instance_pool_name": "warm", "node_type_id": "m5.large"});
    let pool = world.sandbox.databricks("instance-pools/create", pool)["instance_pool_id"].take();
    let policy =
        world.create_policy(json!({"custom_tags.team": {"type": "fixed", "value": "data"}}));
    let clusters = [
        (
            "plain",
            json!({"node_type_id": "i3.xlarge", "num_workers": 2, "autotermination_minutes": 60}),
        ),
        (
            "pooled",
            json!({"instance_pool_id": pool, "autoscale": {"min_workers": 0, "max_workers": 4}}),
        ),
        (
            "governed",
            json!({"node_type_id": "i3.xlarge", "num_workers": 1, "policy_id": policy}),
        ),
        (
            "single",
            json!({"node_type_id": "i3.xlarge", "kind": "CLASSIC_PREVIEW", "is_single_node": true}),
        ),
        (
            "rich",
            json!({
                "node_type_id": "i3.xlarge",
                "driver_node_type_id": "m5.large",
                "num_workers": 1,
                "data_security_mode": "DATA_SECURITY_MODE_DEDICATED",
                "spark_conf": {"spark.speculation": "true"},
                "aws_attributes": {"availability": "ON_DEMAND", "zone_id": "auto"},
                "init_scripts": [{"workspace": {"destination": "/setup.sh"}}],
                "workload_type": {"clients": {"jobs": true}},
                "docker_image": {"url": "registry.example.com/a", "basic_auth": {"username": "robot", "password": "hunter22"}},
            }),
        ),
    ];
    clusters
        .map(|(name, settings)| by_id(name, &world.create(name, settings)))
        .concat()
}

#[test]
fn generated_config_plans_no_change_unedited_on_both_clis() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = workspace_on(cli, Flavour::Aws);
        let imports = import_assortment(&world);

        world.plan_with(&imports, &["-generate-config-out=generated.tf"]);

        let generated = world.read("generated.tf");
        assert!(!generated.contains("hunter22"), "{generated}");
        if cli == Cli::Terraform {
            // The CLI prints every unset attribute as null.
            let settings: String = generated
                .lines()
                .filter(|line| !line.ends_with("= null"))
                .collect();
            for default in [
                "driver_instance_pool_id",
                "= 60",
                "zone_id",
                "default_tags",
                "spark.master",
            ] {
                assert!(!settings.contains(default), "{default} in {generated}");
            }
        }
        assert!(world.validate(&imports).succeeded().warnings().is_empty());
        let apply = world.apply(&imports);
        assert_no_writes(&apply);
        assert_no_restart_warning(&apply);

        // An edit would drop the password that the import could not bring along.
        world.write(
            "generated.tf",
            generated.replace("spark.speculation", "spark.other"),
        );
        world
            .plan_error(&imports)
            .errors()
            .expect(&["docker_image.basic_auth", "has no password"]);
    }
}

/// State as the official provider writes it: zero values, and blocks that nobody configured.
pub(super) fn official_state(cli: Cli, name: &str, id: &str, written: Value) -> Value {
    let mut attributes = json!({
        "id": id,
        "cluster_id": id,
        "cluster_name": name,
        "spark_version": RUNTIME,
        "url": format!("https://example.cloud.databricks.com/#setting/clusters/{id}/configuration"),
        "state": "RUNNING",
        "apply_policy_default_values": false,
        "autoscale": [],
        "autotermination_minutes": 60,
        "aws_attributes": [{
            "availability": "SPOT_WITH_FALLBACK", "ebs_volume_count": 0, "ebs_volume_iops": 0,
            "ebs_volume_size": 0, "ebs_volume_throughput": 0, "ebs_volume_type": "", "first_on_demand": 0,
            "instance_profile_arn": "", "spot_bid_price_percent": 100, "zone_id": "auto",
        }],
        "azure_attributes": [],
        "cluster_mount_info": [],
        "custom_tags": {},
        "data_security_mode": "",
        "default_tags": {"Vendor": "Databricks"},
        "driver_instance_pool_id": "",
        "driver_node_type_id": "i3.xlarge",
        "enable_elastic_disk": false,
        "enable_local_disk_encryption": false,
        "idempotency_token": null,
        "instance_pool_id": "",
        "is_pinned": false,
        "library": [],
        "node_type_id": "i3.xlarge",
        "num_workers": 0,
        "policy_id": "",
        "provider_config": [{"workspace_id": "1234567890"}],
        "spark_conf": {"spark.databricks.delta.preview.enabled": "true"},
        "ssh_public_keys": [],
        "timeouts": null,
        "a_field_from_a_later_release": "x",
    });
    attributes
        .as_object_mut()
        .unwrap()
        .extend(written.as_object().unwrap().clone());
    json!({
        "mode": "managed",
        "type": "databricks_cluster",
        "name": name,
        "provider": format!("provider[\"{}/databricks/databricks\"]", cli.default_registry()),
        "instances": [{"schema_version": 4, "attributes": attributes, "private": "eyJzY2hlbWFfdmVyc2lvbiI6IjQifQ=="}],
    })
}

/// Three running clusters that the official provider has created and edited.
fn official_workspace(cli: Cli) -> (World, Value) {
    let world = workspace_on(cli, Flavour::Aws);
    let pool = json!({"instance_pool_name": "warm", "node_type_id": "m5.large"});
    let pool = world.sandbox.databricks("instance-pools/create", pool)["instance_pool_id"].take();
    let range = json!({"min_workers": 1, "max_workers": 4});
    let etl = world.create(
        "etl",
        json!({"node_type_id": "i3.xlarge", "autoscale": range, "autotermination_minutes": 60}),
    );
    let pooled = world.create(
        "pooled",
        json!({"instance_pool_id": pool, "num_workers": 2, "autotermination_minutes": 60}),
    );
    let single = world.create(
        "single",
        json!({
            "node_type_id": "i3.xlarge", "kind": "CLASSIC_PREVIEW", "is_single_node": true,
            "data_security_mode": "DATA_SECURITY_MODE_AUTO", "autotermination_minutes": 60,
        }),
    );
    world.sandbox.databricks(
        "libraries/install",
        json!({"cluster_id": etl, "libraries": [{"pypi": {"package": "tqdm"}}]}),
    );
    world.sandbox.with(|cloud: &mut Databricks, _| {
        cloud
            .clusters
            .values_mut()
            .for_each(|cluster| cluster.spec = cluster.effective.clone());
    });

    let library = json!({"jar": "", "egg": "", "whl": "", "cran": [], "maven": [], "pypi": [{"package": "tqdm", "repo": ""}]});
    world.seed_state(json!([
        official_state(cli, "etl", &etl, json!({"autoscale": [range], "library": [library]})),
        official_state(cli, "pooled", &pooled, json!({
            "num_workers": 2, "instance_pool_id": pool, "driver_instance_pool_id": pool,
            "node_type_id": "m5.large", "driver_node_type_id": "m5.large",
            "aws_attributes": [{"availability": "SPOT", "zone_id": "us-east-1b", "spot_bid_price_percent": 100}],
        })),
        official_state(cli, "single", &single, json!({
            "kind": "CLASSIC_PREVIEW", "is_single_node": true, "data_security_mode": "USER_ISOLATION",
            "custom_tags": {"ResourceClass": "SingleNode"},
            "spark_conf": {"spark.master": "local[*, 4]", "spark.databricks.cluster.profile": "singleNode"},
        })),
    ]));
    world.replace_provider("databricks/databricks");
    (world, pool)
}

#[test]
fn official_state_is_taken_over_without_touching_a_cluster() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let (world, pool) = official_workspace(cli);
        let config = |workers: u32| {
            etl(&format!(
                "autoscale {{\nmin_workers = 1\nmax_workers = 4\n}}\n{}",
                pypi("tqdm")
            )) + &bare(
                "pooled",
                &format!("instance_pool_id = {pool}\nnum_workers = {workers}"),
            ) + &cluster(
                "single",
                "kind = \"CLASSIC_PREVIEW\"\nis_single_node = true\ndata_security_mode = \"DATA_SECURITY_MODE_AUTO\"",
            )
        };

        let plan = world.plan(&config(2));
        let warning = plan.warnings().about(&address("single"));
        warning.expect(&["data_security_mode is taken on trust"]);
        assert_eq!(plan.warnings().len(), 1, "{}", plan.text());
        assert_eq!(plan.actions(), [(address("single"), Action::Update)].into());
        assert_no_writes(&plan.apply());

        assert_eq!(
            world.apply(&config(3)).write_operations(),
            ["clusters/resize"]
        );
    }
}

#[test]
fn a_policys_size_pool_and_tags_in_official_state_restart_nothing() {
    for omits_spec in [false, true] {
        let world = workspace();
        let pool = json!({"instance_pool_name": "warm", "node_type_id": "m5.large"});
        let pool = world.sandbox.databricks("instance-pools/create", pool);
        let pool = &pool["instance_pool_id"];
        let policy = world.create_policy(json!({
            "instance_pool_id": {"type": "fixed", "value": pool},
            "custom_tags.team": {"type": "fixed", "value": "data"},
            "autoscale.min_workers": {"type": "range", "defaultValue": 1},
            "autoscale.max_workers": {"type": "range", "defaultValue": 4},
            "autotermination_minutes": {"type": "range", "defaultValue": 30},
        }));
        let settings = json!({
            "policy_id": policy, "apply_policy_default_values": true, "autotermination_minutes": 60,
            "instance_pool_id": pool, "custom_tags": {"team": "data"},
        });
        let id = world.create("etl", settings.clone());
        let mut state = official_state(Cli::Terraform, "etl", &id, settings);
        state["provider"] = "provider[\"terraform.local/local/sparkfleet\"]".into();
        state["instances"][0]["attributes"]["autoscale"] =
            json!([{"min_workers": 1, "max_workers": 4}]);
        world.seed_state(json!([state]));
        world.set_quirks(|quirks| quirks.omits_spec = omits_spec);
        let body = format!("policy_id = {policy:?}\napply_policy_default_values = true\n");

        let apply = world.apply(&bare("etl", &body));
        assert_no_restart_warning(&apply);
        assert_no_writes(&apply);

        // The next edit leaves the official provider's 60 minutes out, and the plan shows that.
        let plan = world.plan(&bare("etl", &(body + "runtime_engine = \"PHOTON\"")));
        assert_eq!(plan.unknown(ETL)["autotermination_minutes"], true);
        plan.try_apply().succeeded();
        assert_eq!(world.state().attributes(ETL)["autotermination_minutes"], 30);
    }
}

#[test]
fn a_false_that_the_official_provider_never_sent_is_no_change() {
    let world = workspace();
    let logs = json!({"s3": {"destination": "s3://logs", "region": "us-east-1"}});
    let id = world.create(
        "etl",
        json!({"node_type_id": "i3.xlarge", "num_workers": 0, "autotermination_minutes": 60, "cluster_log_conf": logs}),
    );
    let body = r#"
        is_single_node               = false
        use_ml_runtime               = false
        is_pinned                    = false
        apply_policy_default_values  = false
        enable_local_disk_encryption = false
        cluster_log_conf {
          s3 {
            destination       = "s3://logs"
            region            = "us-east-1"
            endpoint          = ""
            enable_encryption = false
          }
        }
    "#;

    assert_no_writes(&world.apply(&(etl(body) + &by_id("etl", &id))));

    // The API documents these two only beside `kind`.
    let edited = etl(&format!("{body}runtime_engine = \"PHOTON\""));
    let edit = world.apply(&edited).body("clusters/edit");
    assert_eq!(
        ["is_single_node", "use_ml_runtime"].map(|flag| edit.get(flag)),
        [None; 2]
    );
}

#[test]
fn generated_config_has_the_user_the_libraries_and_a_script_without_a_region() {
    let world = workspace();
    let id = world.create(
        "etl",
        json!({
            "node_type_id": "i3.xlarge", "num_workers": 1, "data_security_mode": "SINGLE_USER",
            "single_user_name": "ana@example.com",
            "init_scripts": [{"s3": {"destination": "s3://scripts/a.sh", "region": ""}}],
        }),
    );
    let libraries = json!([{"pypi": {"package": "polars==1.9.0"}}, {"jar": "/Volumes/a/b/c.jar"}]);
    world.sandbox.databricks(
        "libraries/install",
        json!({"cluster_id": id, "libraries": libraries}),
    );
    world.sandbox.with(|cloud: &mut Databricks, _| {
        cloud.clusters.get_mut(&id).unwrap().creator = "ana@example.com".into();
    });
    let import = by_id("etl", &id);

    world.plan_with(&import, &["-generate-config-out=generated.tf"]);

    let generated = world.read("generated.tf");
    for text in [
        "ana@example.com",
        "polars==1.9.0",
        "/Volumes/a/b/c.jar",
        "s3://scripts/a.sh",
    ] {
        assert!(generated.contains(text), "{text} is not in {generated}");
    }
    let apply = world.apply(&import);
    assert_no_writes(&apply);
    assert_no_restart_warning(&apply);

    // A config that lacks the libraries and the user takes neither away.
    world.forget_state();
    world.write("generated.tf", "");
    let body = "num_workers = 1\nautotermination_minutes = 0\ndata_security_mode = \"SINGLE_USER\"
        init_scripts {\ns3 { destination = \"s3://scripts/a.sh\" }\n}";
    assert_no_writes(&world.apply(&(etl(body) + &import)));
    assert_eq!(
        world.apply(&renamed(&etl(body))).write_operations(),
        ["clusters/edit"]
    );
    assert_eq!(world.live("etl")["single_user_name"], "ana@example.com");
}

#[test]
fn an_empty_filter_filters_nothing() {
    let world = workspace();
    world.create("etl", json!({"node_type_id": "i3.xlarge", "num_workers": 0, "policy_id": world.create_policy(json!({}))}));
    let pool = json!({"instance_pool_name": "warm", "node_type_id": "m5.large"});
    world.sandbox.databricks("instance-pools/create", pool);
    let list = |kind: &str, filter: &str| {
        format!("list {kind:?} \"all\" {{\nprovider = sparkfleet\nconfig {{\n{filter}\n}}\n}}\n")
    };
    let lists = list(
        "databricks_cluster",
        "policy_id = \"\"\ninstance_pool_id = \"\"",
    ) + &list("databricks_instance_pool", "node_type_id = \"\"");

    assert_eq!(world.query(&lists, &[]).found().len(), 2);
}

#[test]
fn a_mount_is_trusted_only_in_the_plan_of_the_import() {
    let mount = "cluster_mount_info {
          local_mount_dir_path = \"/mnt/data\"
          network_filesystem_info { server_address = \"nfs.example.com\" }
        }";
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = workspace_on(cli, Flavour::Aws);
        let plain =
            json!({"node_type_id": "i3.xlarge", "num_workers": 0, "autotermination_minutes": 60});
        let [first, later] = ["first", "later"].map(|name| world.create(name, plain.clone()));
        let config = |body: &str| cluster("first", mount) + &cluster("later", body);

        let import = world.apply(&(config("") + &by_id("first", &first) + &by_id("later", &later)));
        assert_no_writes(&import);
        import
            .warnings()
            .expect(&["cluster_mount_info is taken on trust"]);

        let plan = world.plan(&config(mount));
        plan.warnings().expect(&["will restart", "later"]);
        assert!(!plan.warnings().iter().any(|it| it.mentions("on trust")));
        let edit = plan.apply().body("clusters/edit");
        assert_eq!(edit["cluster_id"], later);
        assert_eq!(
            edit["cluster_mount_infos"][0]["local_mount_dir_path"],
            "/mnt/data"
        );
    }
}

#[test]
fn a_warning_names_a_library_without_the_credentials_in_its_address() {
    let world = workspace();
    let config = |token: &str| etl(&format!("idempotency_token = {token:?}\n{}", pypi("tqdm")));
    world.apply(&config("first"));
    let theirs =
        json!([{"pypi": {"package": "git+https://bot:open-sesame@git.example.com/x.git"}}]);
    world.call("libraries/install", "etl", json!({"libraries": theirs}));

    let replacement = world.plan(&config("second")).warnings();
    let import = by_id("etl", &world.id("etl"));
    world.forget_state();
    let import = world.plan(&(config("first") + &import)).warnings();

    for (warnings, summary) in [
        (replacement, "loses settings"),
        (import, "keeps what the config lacks"),
    ] {
        warnings.expect(&[summary, "git.example.com/x.git"]);
        assert!(!warnings.iter().any(|it| it.mentions("open-sesame")));
    }
}
