//! Write-only Docker passwords, on clusters and pools.

use serde_json::json;
use sparkfleet::sandbox::databricks::Databricks;
use sparkfleet::sandbox::{Fault, Flavour, Reply, When};

use super::cluster::{workspace, workspace_on};
use crate::harness::{Action, Cli, World, repository};

const POOL: &str = "databricks_instance_pool.warm";
const CLUSTER: &str = "databricks_cluster.etl";

fn config(version: u32) -> String {
    let image = format!(
        "{{
           url = \"registry.example.com/private\"
           basic_auth {{
             username            = \"robot\"
             password_wo         = var.password
             password_wo_version = {version}
           }}
         }}"
    );
    format!(
        "variable \"password\" {{ ephemeral = true }}
         resource \"databricks_instance_pool\" \"warm\" {{
           provider                              = sparkfleet
           instance_pool_name                    = \"warm\"
           node_type_id                          = \"i3.xlarge\"
           idle_instance_autotermination_minutes = 15
           preloaded_docker_image {{ url = \"registry.example.com/public\" }}
           preloaded_docker_image {image}
         }}
         resource \"databricks_cluster\" \"etl\" {{
           provider      = sparkfleet
           cluster_name  = \"etl\"
           spark_version = \"16.4.x-scala2.12\"
           node_type_id  = \"i3.xlarge\"
           docker_image {image}
         }}"
    )
}

fn files_holding(world: &World, text: &str) -> Vec<String> {
    let script = repository("tests/scenarios/databricks/files_holding.py");
    world
        .python(script, &[text])
        .stdout
        .lines()
        .map(String::from)
        .collect()
}

#[test]
fn a_write_only_password_is_sent_and_is_in_no_state_plan_or_log() {
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = workspace_on(cli, Flavour::Aws);
        world.set_env("TF_VAR_password", "first-hunter2");
        world.set_env("TF_LOG", "trace");
        world.set_env("TF_LOG_PATH", world.path("trace.log"));

        let apply = world.plan(&config(1)).apply();

        let login = json!({"username": "robot", "password": "first-hunter2"});
        assert_eq!(
            apply.body("clusters/create")["docker_image"]["basic_auth"],
            login
        );
        assert_eq!(
            apply.body("instance-pools/create")["preloaded_docker_images"][1]["basic_auth"],
            login
        );
        let echoed = world.sandbox.databricks(
            "clusters/get",
            json!({"cluster_id": world.state().id(CLUSTER)}),
        );
        assert_eq!(echoed["docker_image"]["basic_auth"], login);
        assert!(world.read("trace.log").contains("clusters/get"));
        assert_eq!(files_holding(&world, "first-hunter2"), [""; 0]);
        // The search does see into a plan file.
        assert!(files_holding(&world, "robot").contains(&"0.tfplan".to_owned()));
    }
}

#[test]
fn a_new_password_is_sent_when_its_version_changes() {
    let world = workspace();
    world.set_env("TF_VAR_password", "first-hunter2");
    world.apply(&config(1));
    world.set_env("TF_VAR_password", "second-hunter2");
    world.plan(&config(1)).assert_empty();

    let plan = world.plan(&config(2));

    assert_eq!(plan.action(POOL), Action::Replace);
    plan.warnings()
        .expect(&["restart cluster \"etl\"", "password_wo_version"]);
    let apply = plan.apply();
    assert_eq!(
        apply.body("clusters/edit")["docker_image"]["basic_auth"]["password"],
        "second-hunter2"
    );
    assert!(
        apply
            .body("instance-pools/create")
            .to_string()
            .contains("second-hunter2")
    );
}

#[test]
fn an_error_that_quotes_the_password_is_redacted() {
    let world = workspace();
    world.set_env("TF_VAR_password", "first-hunter2");
    let refusal = json!({"error_code": "INVALID_PARAMETER_VALUE", "message": "Bad login robot:first-hunter2"});
    world.sandbox.inject(
        When::write().always(),
        Fault::Reply(Reply::json(400, refusal)),
    );

    let apply = world.apply_error(&config(1));

    apply
        .errors()
        .expect(&[CLUSTER, "Bad login robot:[redacted]"]);
    assert!(!apply.stdout.contains("hunter2"));
}

#[test]
fn a_password_is_masked_in_a_successful_reply_and_in_a_quoted_value() {
    let world = workspace();
    world.sandbox.with(|workspace: &mut Databricks, _| {
        workspace.quirks.out_of_capacity.insert("i3.xlarge".into())
    });
    // The cluster's state message names the node type, and the summary quotes its name.
    world.set_env("TF_VAR_password", "xlarge");

    let apply = world.apply_error(&config(1).replace("= \"etl\"", "= \"etl-xlarge\""));

    apply
        .errors()
        .expect(&["\"etl-[redacted]\"", "No i3.[redacted] capacity"]);
}

#[test]
fn a_password_that_is_part_of_a_fields_name_is_masked_only_in_outside_text() {
    let world = workspace();
    world.set_env("TF_VAR_password", "spark");
    world.apply(&config(1));
    let tuned = "spark_conf = { \"spark.speculation\" = \"true\" }\ncluster_name";

    let plan = world.plan(&config(1).replace("cluster_name", tuned));

    plan.warnings()
        .expect(&["restart", "Because of: spark_conf."]);
    let refusal = json!({"error_code": "INVALID_PARAMETER_VALUE", "message": "Bad spark_conf for robot:spark"});
    world.sandbox.inject(
        When::write().always(),
        Fault::Reply(Reply::json(400, refusal)),
    );
    let errors = plan.try_apply().failed().errors();
    errors.expect(&["Bad spark_conf for robot:[redacted]"]);
}

#[test]
fn a_login_without_any_password_is_refused_at_plan() {
    let world = workspace();
    world.set_env("TF_VAR_password", "unused");

    let errors = world
        .plan_error(&config(1).replace("var.password", "null"))
        .errors();

    errors.expect(&[CLUSTER, "has no password"]);
    errors.expect(&[POOL, "has no password"]);
}

#[test]
fn moving_the_same_password_to_its_write_only_form_changes_only_state() {
    let world = workspace();
    let stored = config(1)
        .replace(
            "password_wo         = var.password",
            "password = \"first-hunter2\"",
        )
        .replace("password_wo_version = 1", "");
    world.set_env("TF_VAR_password", "second-hunter2");
    world.apply(&stored);

    let different = world.plan(&config(1));
    assert_eq!(different.action(POOL), Action::Replace);
    different.warnings().expect(&["will restart"]);

    world.set_env("TF_VAR_password", "first-hunter2");
    let apply = world.apply(&config(1));
    assert_eq!(apply.write_operations(), [""; 0]);
    assert!(apply.warnings().is_empty());
    assert!(!world.state().json.to_string().contains("hunter2"));
}
