//! What the service or a policy fills in is never a diff.

use super::*;

const SINGLE_NODE: &str = "kind = \"CLASSIC_PREVIEW\"\nis_single_node = true";

fn mode(name: &str) -> String {
    format!("data_security_mode = {name:?}")
}

fn rewritten_clusters() -> String {
    [
        cluster("plain", ""),
        cluster(
            "single",
            &format!("{SINGLE_NODE}\nspark_conf = {{ \"spark.speculation\" = \"true\" }}"),
        ),
        cluster("dedicated", &mode("DATA_SECURITY_MODE_DEDICATED")),
        cluster("standard", &mode("DATA_SECURITY_MODE_STANDARD")),
        cluster("auto", &mode("DATA_SECURITY_MODE_AUTO")),
        cluster("clients", "workload_type {\nclients { jobs = false }\n}"),
        cluster(
            "blanks",
            "policy_id = \"\"\ninstance_pool_id = \"\"\nspark_conf = {}\nssh_public_keys = []",
        ),
    ]
    .concat()
}

#[test]
fn the_services_additions_are_no_diff_on_any_cloud_with_or_without_spec() {
    for flavour in [Flavour::Aws, Flavour::Azure, Flavour::Gcp] {
        let world = workspace_on(Cli::Terraform, flavour);
        world.apply(&rewritten_clusters());

        world.set_quirks(|quirks| quirks.omits_spec = true);
        world.plan(&rewritten_clusters()).assert_empty();

        // Other tools send back whatever the service filled in.
        world.sandbox.with(|cloud: &mut Databricks, _| {
            cloud.quirks.omits_spec = false;
            cloud
                .clusters
                .values_mut()
                .for_each(|cluster| cluster.spec = cluster.effective.clone());
        });
        world.plan(&rewritten_clusters()).assert_empty();
    }
}

#[test]
fn writing_out_what_the_cluster_already_has_sends_nothing() {
    let world = workspace();
    world.apply(&etl(&format!(
        "{SINGLE_NODE}\n{}",
        mode("DATA_SECURITY_MODE_DEDICATED")
    )));

    let spelled_out = format!(
        "{SINGLE_NODE}
         data_security_mode      = \"SINGLE_USER\"
         single_user_name        = \"sandbox@example.com\"
         num_workers             = 0
         autotermination_minutes = 60
         driver_node_type_id     = \"i3.xlarge\"
         enable_elastic_disk     = false
         runtime_engine          = \"STANDARD\"
         custom_tags             = {{ ResourceClass = \"SingleNode\" }}
         aws_attributes {{
           availability    = \"SPOT_WITH_FALLBACK\"
           zone_id         = \"auto\"
           first_on_demand = 0
         }}"
    );
    let apply = world.apply(&etl(&spelled_out));

    assert_no_writes(&apply);
    assert!(apply.warnings().is_empty());
}

#[test]
fn going_from_a_named_access_mode_to_auto_is_a_change() {
    let world = workspace();
    world.apply(&etl(&mode("SINGLE_USER")));

    let apply = world.apply(&etl(&mode("DATA_SECURITY_MODE_AUTO")));

    apply.warnings().expect(&["restart", "data_security_mode"]);
    assert_eq!(world.live("etl")["data_security_mode"], "USER_ISOLATION");
}

fn strict_policy(world: &World) -> String {
    let id = world.create_policy(json!({
        "node_type_id": {"type": "fixed", "value": "m5.large"},
        "autotermination_minutes": {"type": "fixed", "value": 30},
        "custom_tags.cost-centre": {"type": "fixed", "value": "42"},
        "spark_conf.spark.speculation": {"type": "fixed", "value": "true"},
        "aws_attributes.availability": {"type": "fixed", "value": "ON_DEMAND"},
        "num_workers": {"type": "range", "maxValue": 8, "defaultValue": 2},
        "runtime_engine": {"type": "unlimited", "defaultValue": "PHOTON", "isOptional": true},
    }));
    format!("policy_id = {id:?}\n")
}

#[test]
fn a_policy_fills_in_what_the_config_leaves_out() {
    let world = workspace();
    let policy = strict_policy(&world);
    let config = bare(
        "fixed",
        &format!("{policy}custom_tags = {{ team = \"data\" }}"),
    ) + &bare(
        "etl",
        &format!("{policy}apply_policy_default_values = true"),
    );

    world.apply(&config);

    let (fixed, defaulted) = (world.live("fixed"), world.live("etl"));
    assert_eq!(
        [&fixed["autotermination_minutes"], &fixed["num_workers"]],
        [30, 0]
    );
    assert_eq!(
        [
            &defaulted["autotermination_minutes"],
            &defaulted["num_workers"]
        ],
        [30, 2]
    );
    assert_eq!(defaulted["runtime_engine"], "PHOTON");
    assert_eq!(world.state().attributes(ETL)["node_type_id"], "m5.large");

    world.set_quirks(|quirks| quirks.omits_spec = true);
    world.plan(&config).assert_empty();
}

#[test]
fn a_policys_values_that_another_tool_sent_back_are_no_diff() {
    let world = workspace();
    let policy = strict_policy(&world);
    let config = bare("etl", &policy) + &bare("other", &policy);
    world.apply(&config);
    world.sandbox.with(|cloud: &mut Databricks, _| {
        cloud
            .clusters
            .values_mut()
            .for_each(|cluster| cluster.spec = cluster.effective.clone());
    });

    let plan = world.plan(&config);
    plan.assert_empty();
    assert_eq!(plan.bodies("policies/clusters/get").len(), 1);

    // The policy's default does not apply to these clusters, so it is a setting.
    let mut edit = world.live("etl")["spec"].take();
    edit.as_object_mut().unwrap().shift_remove("default_tags");
    edit["runtime_engine"] = "PHOTON".into();
    world.call("clusters/edit", "etl", edit);
    assert!(
        world
            .plan(&config)
            .warnings()
            .only()
            .mentions("Because of: runtime_engine.")
    );
}

#[test]
fn a_size_can_be_taken_from_the_policy_and_handed_back() {
    let world = workspace();
    let body = strict_policy(&world) + "apply_policy_default_values = true\n";
    world.apply(&bare("etl", &body));

    let taken = world.apply(&bare("etl", &format!("{body}num_workers = 5")));
    assert_eq!(taken.write_operations(), ["clusters/resize"]);

    let handed_back = world.apply(&bare("etl", &body));
    handed_back.warnings().expect(&["restart", "num_workers"]);
    assert_eq!(world.live("etl")["num_workers"], 2);
}

#[test]
fn a_policy_without_a_default_does_not_leave_the_cluster_running_for_ever() {
    let world = workspace();
    let policy = world.create_policy(json!({}));

    world.apply(&etl(&format!(
        "policy_id = {policy:?}\napply_policy_default_values = true\nnum_workers = 1"
    )));

    assert_eq!(world.live("etl")["autotermination_minutes"], 60);
}

#[test]
fn a_placement_that_the_workspace_picks_is_no_diff() {
    let world = workspace();
    world.set_quirks(|quirks| quirks.picks_placement = true);
    world.apply(&etl(""));
    assert_eq!(world.live("etl")["aws_attributes"]["first_on_demand"], 1);

    world.set_quirks(|quirks| quirks.omits_spec = true);
    world.plan(&etl("")).assert_empty();

    world.sandbox.with(|cloud: &mut Databricks, _| {
        cloud.quirks.omits_spec = false;
        cloud
            .clusters
            .values_mut()
            .for_each(|cluster| cluster.spec = cluster.effective.clone());
    });
    world.plan(&etl("")).assert_empty();

    let written = world.apply(&etl("aws_attributes { first_on_demand = 0 }"));
    assert_eq!(
        written.body("clusters/edit")["aws_attributes"],
        json!({"first_on_demand": 0})
    );
}

#[test]
fn on_a_photon_runtime_the_standard_engine_is_no_default() {
    let world = workspace();
    let config = |body: &str| etl(body).replace(RUNTIME, "15.4.x-photon-scala2.12");
    world.apply(&config(""));

    let written = world.apply(&config("runtime_engine = \"STANDARD\""));
    assert_eq!(written.body("clusters/edit")["runtime_engine"], "STANDARD");
    assert_eq!(
        world
            .apply(&config(""))
            .body("clusters/edit")
            .get("runtime_engine"),
        None
    );
}
