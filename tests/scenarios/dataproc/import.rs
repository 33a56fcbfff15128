//! Import, generated config and queries.

use serde_json::json;

use super::{
    ETL, EVERY_FIELD, NEWER_FIELDS, PARENT, POLICY, address, by_name, cluster, configured,
    create_outside, import_block, live, masks, outside, request_faults, stored, within, workers,
};
use crate::harness::{Action, Cli, World};
use crate::trials::{Kind, assert_same};

#[test]
fn every_form_of_id_and_an_identity_find_the_cluster() {
    let world = World::new();
    let targets = [
        ("a", format!("id = \"{PARENT}/clusters/a\"")),
        ("b", "id = \"sandbox-project/us-central1/b\"".into()),
        ("c", "id = \"us-central1/c\"".into()),
        ("d", "id = \"d\"".into()),
        (
            "e",
            "identity = { project = \"sandbox-project\", region = \"us-central1\", name = \"e\" }"
                .into(),
        ),
        ("f", "identity = { name = \"f\" }".into()),
    ];
    let mut config = String::new();
    for (name, target) in &targets {
        create_outside(&world, json!({"clusterName": name}));
        config += &(cluster(name, "") + &import_block(name, target));
    }

    assert!(world.apply(&config).writes().is_empty());

    for (name, _) in targets {
        assert_eq!(
            stored(&world, name, "id"),
            format!("{PARENT}/clusters/{name}")
        );
        let identity = json!({"project": "sandbox-project", "region": "us-central1", "name": name});
        assert_eq!(world.state().instance(&address(name))["identity"], identity);
    }
}

#[test]
fn a_malformed_id_shows_the_forms_and_a_missing_cluster_is_named() {
    let world = World::new();
    let config = |id: &str| cluster("etl", "") + &import_block("etl", &format!("id = \"{id}\""));

    let malformed = world.plan_error(&config("a/b/../c"));
    malformed.errors().expect(&[
        "projects/PROJECT/regions/REGION/clusters/NAME",
        "REGION/NAME or NAME",
    ]);
    assert!(malformed.requests().is_empty());

    world
        .plan_error(&config("us-east1/absent"))
        .errors()
        .expect(&["no cluster us-east1/absent"]);
}

#[test]
fn importing_into_the_config_that_made_the_clusters_changes_nothing() {
    let world = World::new();
    let family = within(
        "master_config",
        "image_uri = \"projects/images/global/images/family/spark\"",
    );
    let empty_group = within(
        "preemptible_worker_config",
        "preemptibility = \"SPOT\"\ndisk_config {\nboot_disk_size_gb = 50\n}",
    );
    let preview = within("software_config", "image_version = \"preview\"");
    let no_workers = within("worker_config", "machine_type = \"e2-standard-2\"")
        + "cluster_type = \"SINGLE_NODE\"";
    let pool = |image: &str| {
        let vms = within(
            "node_group_config",
            &format!("image_uri = \"projects/images/global/images/{image}\""),
        );
        within(
            "auxiliary_node_groups.node_group",
            &format!("roles = [\"DRIVER\"]\n{vms}"),
        )
    };
    let family = family + &pool("pinned") + &pool("family/drivers");
    let config = EVERY_FIELD.to_owned()
        + NEWER_FIELDS
        + &configured("unseen", &(family + &empty_group + &preview))
        + &configured("single", &no_workers);
    world.apply(&config);
    outside(&world, |cloud| cloud.autoscale("full", 7, 0).unwrap());
    world.forget_state();

    let imports = [
        "full",
        "flexible",
        "virtual",
        "unseen",
        "single",
        "newer",
        "obtainable",
        "pooled",
    ]
    .map(by_name)
    .concat();
    let apply = world.apply(&(config + &imports));

    assert!(apply.writes().is_empty(), "{apply}");
    apply
        .warnings()
        .expect(&["image_uri", "taken to be of this family"]);
    apply
        .warnings()
        .expect(&["image_version", "taken to be the preview"]);
    apply
        .warnings()
        .expect(&["node_pool_config", "taken on trust"]);
    apply
        .warnings()
        .expect(&["worker_config.num_instances", "not resized"]);
}

#[test]
fn a_config_that_differs_from_the_imported_cluster_shows_the_real_change() {
    let world = World::new();
    let properties = json!({"softwareConfig": {"properties": {"spark:a": "1"}}});
    let overriding = |value| {
        within(
            "software_config",
            &format!("override_properties = {{ \"spark:a\" = \"{value}\" }}"),
        )
    };
    let cases = [
        ("same", overriding(1)),
        ("other", overriding(2)),
        ("bigger", workers(3)),
    ];
    let mut config = String::new();
    for (name, body) in &cases {
        create_outside(&world, json!({"clusterName": name, "config": properties}));
        config += &(configured(name, body) + &by_name(name));
    }

    let apply = world.apply(&config);

    let actions = cases.map(|(name, _)| apply.actions()[&address(name)]);
    assert_eq!(actions, [Action::Update, Action::Replace, Action::Update]);
    assert_eq!(apply.writes().len(), 3);
    assert_eq!(
        masks(&apply, "bigger"),
        ["config.worker_config.num_instances"]
    );
}

#[test]
fn after_an_import_with_a_policy_a_new_written_count_resizes() {
    let world = World::new();
    let config = |count| configured("etl", &(workers(count) + POLICY));
    world.apply(&config(2));
    world.forget_state();
    world.import(&config(2), ETL, "etl");

    assert!(world.apply(&config(2)).writes().is_empty());
    assert_eq!(
        world.apply(&config(4)).write_operations(),
        ["clusters.patch"]
    );
}

#[test]
fn secondary_workers_that_an_import_could_not_see_replace_nothing_once_they_appear() {
    let world = World::new();
    let policy = format!("{PARENT}/autoscalingPolicies/busy");
    let hidden = json!({
        "autoscalingConfig": {"policyUri": policy},
        "secondaryWorkerConfig": {"preemptibility": "SPOT"},
    });
    create_outside(&world, json!({"clusterName": "etl", "config": hidden}));
    // The policy is unknown in the plan, and the plan made at apply must agree with that one.
    let config = within(
        "resource \"terraform_data\" \"policy\"",
        &format!("input = \"{policy}\""),
    ) + &configured(
        "etl",
        &within(
            "autoscaling_config",
            "policy_uri = terraform_data.policy.output",
        ),
    );
    let import = world.try_apply(&(config.clone() + &by_name("etl")));
    assert!(import.succeeded().writes().is_empty());

    outside(&world, |cloud| cloud.autoscale("etl", 2, 5).unwrap());

    world.plan(&config).assert_empty();
}

#[test]
fn generated_config_changes_nothing_on_either_cli() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        world.try_apply(EVERY_FIELD).succeeded();
        world.forget_state();
        create_outside(&world, json!({"clusterName": "bare"}));
        let single_node = json!({"softwareConfig": {"properties": {"dataproc:dataproc.allow.zero.workers": "true"}}});
        create_outside(
            &world,
            json!({"clusterName": "single", "config": single_node}),
        );
        let imports = ["full", "flexible", "virtual", "bare", "single"]
            .map(by_name)
            .concat();

        world.plan_with(&imports, &["-generate-config-out=generated.tf"]);
        let apply = world.apply(&imports);

        assert!(apply.writes().is_empty(), "{apply}");
        assert!(
            apply
                .actions()
                .values()
                .all(|action| *action == Action::Update)
        );
        let generated = world.read("generated.tf");
        assert!(
            generated.contains("n2-highmem-8") && !generated.contains("instance_names"),
            "{generated}"
        );
        for needed_by_a_replacement in ["staging_bucket", "image_uri", "min_cpu_platform"] {
            assert!(generated.contains(needed_by_a_replacement), "{generated}");
        }
        if cli == Cli::Terraform {
            for needless in [
                "AUTOMATIC",
                "dataproc-staging",
                "dataproc-temp",
                "cloud-dataproc",
                "deletion_policy",
                "CLUSTER_TIER_STANDARD",
            ] {
                assert!(!generated.contains(needless), "{generated}");
            }
        }
    }
}

#[test]
fn a_query_pages_through_a_region_and_filters_it() {
    let world = World::new();
    for n in 0..250 {
        let labels = if n % 50 == 0 {
            json!({"team": format!("t{}", n % 100)})
        } else {
            json!({})
        };
        create_outside(
            &world,
            json!({"clusterName": format!("c{n:03}"), "labels": labels}),
        );
    }
    super::edit_outside(&world, "c100", |cluster| {
        cluster["status"]["state"] = json!("STOPPED")
    });
    let list = |name: &str, filter: &str| {
        format!(
            "list \"dataproc_cluster\" \"{name}\" {{\nprovider = sparkfleet\nlimit = 1000\nconfig {{\n{filter}\n}}\n}}\n"
        )
    };
    let cases = [
        ("all", "", 250),
        ("labelled", "labels = { team = \"*\" }", 5),
        (
            "active",
            "labels = { team = \"t0\" }\nstate = \"ACTIVE\"",
            2,
        ),
        ("prefixed", "name_prefix = \"c24\"", 10),
        ("elsewhere", "region = \"europe-west1\"", 0),
    ];

    let found = world
        .query(
            &cases.map(|(name, filter, _)| list(name, filter)).concat(),
            &[],
        )
        .found();

    for (name, _, expected) in cases {
        let results = found
            .iter()
            .filter(|result| result["address"] == format!("list.dataproc_cluster.{name}"));
        assert_eq!(results.count(), expected, "{name}");
    }
    assert_eq!(request_faults(&world), [""; 0]);

    world.query(
        &list("some", "name_prefix = \"c24\""),
        &["-generate-config-out=generated.tf"],
    );
    assert!(world.apply("").writes().is_empty());
    assert_eq!(world.state().addresses().len(), 10);
}

#[test]
fn generated_config_makes_the_same_cluster_again() {
    let world = World::new();
    let blocks = within(
        "gce_cluster_config",
        "metadata = { enable-oslogin = \"true\" }",
    ) + &within(
        "software_config",
        "override_properties = { \"spark:spark.speculation\" = \"true\" }",
    );
    let tagged = cluster(
        "tagged",
        &(within("cluster_config", &blocks) + "labels = { team = \"data\" }"),
    );
    world.try_apply(&(tagged + NEWER_FIELDS)).succeeded();
    world.forget_state();
    let names = ["tagged", "newer", "obtainable"];
    let imports = names.map(by_name).concat();
    let settings = || {
        let mut clusters = Kind::Dataproc.settings(&world.sandbox);
        clusters
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|cluster| {
                // Generated config names the zone and the scope that Dataproc chose, and Dataproc
                // adds its base scopes to a written one.
                if let Some(scopes) =
                    cluster.pointer_mut("/config/gceClusterConfig/serviceAccountScopes")
                {
                    scopes.as_array_mut().unwrap().truncate(1);
                }
                cluster["labels"]
                    .as_object_mut()
                    .unwrap()
                    .shift_remove("goog-dataproc-autozone");
            });
        clusters
    };
    let before = settings();

    let plan = world.plan_with(&imports, &["-generate-config-out=generated.tf"]);
    assert!(
        !plan
            .warnings()
            .iter()
            .any(|warning| warning.mentions("does not serve")),
        "{:#?}",
        plan.warnings()
    );
    let generated = world.read("generated.tf");
    for dataprocs_own in [
        "goog-",
        "dataproc-sandbox-agent",
        "tagKeys",
        "servicerpc-address",
        "SINGLE_NODE",
    ] {
        assert!(!generated.contains(dataprocs_own), "{generated}");
    }
    assert!(world.apply(&imports).writes().is_empty());
    let flags = names.map(|name| format!("-replace={}", address(name)));
    let replace = world
        .plan_with("", &flags.each_ref().map(String::as_str))
        .apply();

    assert_eq!(replace.bodies("clusters.create").len(), 3);
    assert_same(&settings(), &before, generated);
}

#[test]
fn a_config_that_lacks_an_imported_entry_never_removes_it_and_a_replacement_names_it() {
    let world = World::new();
    let config = json!({
        "gceClusterConfig": {"metadata": {"owner": "ada"}, "resourceManagerTags": {"tagKeys/7": "tagValues/8"}},
        "softwareConfig": {"properties": {"spark:spark.speculation": "true"}},
    });
    create_outside(
        &world,
        json!({"clusterName": "etl", "labels": {"team": "data"}, "config": config}),
    );

    assert!(
        world
            .apply(&(cluster("etl", "") + &by_name("etl")))
            .writes()
            .is_empty()
    );
    world.apply(&cluster("etl", "labels = { tier = \"gold\" }"));
    assert_eq!(live(&world, "etl")["labels"]["team"], "data");

    let warnings = world
        .plan(&configured("etl", "engine = \"LIGHTNING\""))
        .warnings();
    let losses = warnings.expect(&["loses settings", "team", "owner", "spark.speculation"]);
    assert!(
        !losses.mentions("goog-") && !losses.mentions("fs.gs.block.size"),
        "{losses:?}"
    );
    warnings.expect(&["loses secure tags", "tagKeys/7"]);
}
