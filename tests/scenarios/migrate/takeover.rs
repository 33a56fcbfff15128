//! The official providers apply, `migrate` converts, and the printed commands take over.

use serde_json::json;
use sparkfleet::sandbox::emr::{ACCESS_KEY, SECRET_KEY};

use super::*;
use crate::harness::Action;

/// Runs the printed commands in a shell, as the user would. The last one must find no change.
#[track_caller]
fn follow(world: &World, cli: Cli, printed: &Output) -> Output {
    let (_, commands) = printed.stdout.split_once("Next:\n").unwrap();
    world.stand_in("terraform", &format!("exec {:?} \"$@\"", cli.path()));
    world.link("../bin/terraform-provider-sparkfleet", PROVIDER_BINARY);
    let mut shell = world.command("sh");
    shell
        .args(["-e", "-c", commands])
        .env("TF_CLI_ARGS", "-no-color");
    shell.env("TF_CLI_ARGS_apply", "-auto-approve");
    shell.env("TF_CLI_ARGS_plan", "-detailed-exitcode");
    world.sandbox.clear_log();

    let output = Output::of(&mut shell).succeeded();

    assert!(world.sandbox.writes().is_empty(), "{output}");
    output
}

fn take_over_the_platform(cli: Cli) -> World {
    let world = World::builder()
        .cli(cli)
        .official(Official::Aws)
        .official(Official::Google)
        .build();
    world.remove("provider.tf");
    put(&world, &platform());
    let sandbox = json!({"sandbox": {
        "url": world.sandbox.url(),
        "access_key": ACCESS_KEY,
        "secret_key": SECRET_KEY,
        "project": PROJECT,
        "access_token": TOKEN,
    }});
    world.write("terraform.tfvars.json", sandbox.to_string());
    world.run(&["get"]).succeeded();
    world.run(&["apply", "-auto-approve"]).succeeded();
    let before = world.state();

    let applied = follow(&world, cli, &write(&world, 0, &[]));

    let after = world.state();
    let renamed = |address: &String| address.replace("google_", "").replace("aws_", "");
    let mut addresses: Vec<_> = before.addresses().iter().map(renamed).collect();
    addresses.sort();
    assert_eq!(after.addresses(), addresses);
    for address in before.addresses() {
        assert_eq!(
            after.id(&renamed(&address)),
            before.id(&address),
            "{applied}"
        );
    }
    for output in ["summary", "masters", "fleet"] {
        assert_eq!(after.output(output), before.output(output));
    }
    let research = "module.research.module.spark.dataproc_cluster.this[\"genomes\"]";
    assert_eq!(
        after.attributes(research)["terraform_labels"]["cost_center"],
        "7"
    );
    let emr = after.attributes("module.research.module.fleet.emr_cluster.etl");
    assert_eq!(emr["tags_all"], json!({"owner": "platform"}));
    assert_eq!(emr["takeover_sends"], json!([]));
    assert!(!applied.stdout.contains("no longer managed"), "{applied}");
    world
}

#[test]
fn terraform_takes_over_a_platform_without_a_write_and_can_go_back() {
    way_back::try_each_row(&take_over_the_platform(Cli::Terraform));
}

#[test]
fn opentofu_takes_over_a_platform_without_a_write() {
    take_over_the_platform(Cli::Tofu);
}

/// Its takeover is always an update of state.
fn with_gateway(name: &str, more: &str) -> String {
    let gateway = "cluster_config {\nendpoint_config {\nenable_http_port_access = true\n}\n}";
    official_cluster(name, &format!("{gateway}\n{more}"))
}

/// A module whose lookup, if it is put off, replaces `terraform_data.pool`.
fn write_reader(world: &World, more: &str) {
    let state = r#"{"version": 4, "outputs": {"size": {"value": "large", "type": "string"}}}"#;
    world.write("sizes.tfstate", state);
    let reader = "data \"terraform_remote_state\" \"sizes\" {\nbackend = \"local\"\n\
                  config = { path = \"sizes.tfstate\" }\n}\n\
                  resource \"terraform_data\" \"pool\" {\n\
                  triggers_replace = data.terraform_remote_state.sizes.outputs.size\n}\n";
    world.write("reader/main.tf", reader.to_owned() + more);
}

const POOL_ADDRESS: &str = "module.reader.terraform_data.pool";

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\nfrom = {from}\nto = {to}\n}}\n")
}

#[test]
fn the_split_applies_set_off_nothing() {
    let world = google_world(Cli::Tofu);
    let watcher = "resource \"terraform_data\" \"watcher\" {\nlifecycle {\n\
                   replace_triggered_by = [google_dataproc_cluster.watched]\n}\n}\n";
    let root = google_block(&world, "google", "")
        + &with_gateway("watched", "")
        + watcher
        + &call("team", "count = 1\n")
        + &call("reader", "depends_on = [module.team]\n");
    world.write("root.tf", root);
    world.write("team/main.tf", with_gateway("team", ""));
    write_reader(&world, "");
    world.run(&["get"]).succeeded();
    world.run(&["apply", "-auto-approve"]).succeeded();
    let before = world.state();

    let printed = write(&world, 0, &[]);
    printed.says("root.tf:").says("The applies below are split");
    let at_once = world.plan("");
    follow(&world, Cli::Tofu, &printed);

    for address in [POOL_ADDRESS, "terraform_data.watcher"] {
        assert_eq!(at_once.action(address), Action::Replace);
        assert_eq!(world.state().id(address), before.id(address));
    }
}

#[test]
fn moves_are_saved_first_where_a_moved_cluster_has_to_wait_and_older_moves_still_hold() {
    let world = google_world(Cli::Terraform);
    let root = google_block(&world, "google", "")
        + &with_gateway("first", "")
        + &call("reader", "depends_on = [google_dataproc_cluster.first]\n");
    let others = official_cluster("old", "") + &official_cluster("keyed", "count = 1");
    world.write("root.tf", root);
    world.write("others.tf", others);
    let label = "labels = { size = terraform_data.pool.triggers_replace }";
    write_reader(&world, &with_gateway("second", label));
    world.run(&["get"]).succeeded();
    world.run(&["apply", "-auto-approve"]).succeeded();
    let pool = world.state().id(POOL_ADDRESS);
    // As in a workspace that is some releases of a module behind.
    let address = |name| format!("google_dataproc_cluster.{name}");
    let others = official_cluster("keyed", "for_each = toset([\"a\"])")
        + &moved(&address("keyed[0]"), &address("keyed[\"a\"]"))
        + &moved(&address("old"), "module.home.google_dataproc_cluster.old")
        + &call("home", "");
    world.write("others.tf", others);
    world.write("home/main.tf", official_cluster("old", ""));

    let printed = write(&world, 0, &[]);
    printed.says("apply -refresh-only");
    follow(&world, Cli::Terraform, &printed);

    assert_eq!(world.state().id(POOL_ADDRESS), pool);
}

#[test]
fn an_apply_is_split_only_for_a_read_or_a_trigger() {
    let reader = "data \"x\" \"y\" {}\n";
    for (more, child, targets) in [
        (
            "resource \"x\" \"y\" {\ndepends_on = [databricks_instance_pool.a]\n}\n".to_owned(),
            "",
            None,
        ),
        (
            call("child", "depends_on = [databricks_instance_pool.a]\n"),
            "",
            None,
        ),
        (
            call("child", "pool = databricks_instance_pool.a.id\n"),
            reader,
            None,
        ),
        (
            call("child", "depends_on = [databricks_instance_pool.a]\n"),
            reader,
            Some("databricks_instance_pool.a"),
        ),
        (
            "data \"x\" \"y\" {\nid = databricks_instance_pool.a.id\n}\n".to_owned(),
            "",
            Some("databricks_instance_pool.a"),
        ),
        (
            call("child", "count = 2\n"),
            &format!("{POOL}data \"x\" \"y\" {{\ndepends_on = [databricks_instance_pool.a]\n}}\n"),
            Some(
                "databricks_instance_pool.a -target='module.child[KEY].databricks_instance_pool.a'",
            ),
        ),
    ] {
        let scratch = project(&[
            ("main.tf", &format!("{POOL}{more}")),
            ("child/main.tf", child),
        ]);
        let printed = write(&scratch, 0, &[]).stdout;
        let found = printed
            .split_once(" -target=")
            .and_then(|(_, rest)| rest.lines().next());
        assert_eq!(found, targets, "{printed}");
    }
}
