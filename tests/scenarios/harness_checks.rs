//! The harness's own checks must be able to fail. The built-in `terraform_data` shows that.

use sparkfleet::sandbox::{Moment, When};

use crate::harness::{Action, Cli, World};

const ADDRESS: &str = "terraform_data.it";

fn data(body: &str) -> String {
    format!("resource \"terraform_data\" \"it\" {{\n{body}\n}}\n")
}

fn world_without_provider(cli: Cli) -> World {
    let world = World::with_cli(cli);
    world.remove("versions.tf");
    world.remove("provider.tf");
    world
}

#[test]
fn plans_and_state_read_alike_on_every_cli() {
    for cli in Cli::ALL {
        let world = world_without_provider(cli);
        let created = world.apply(&data("triggers_replace = 1"));
        assert_eq!(created.actions()[ADDRESS], Action::Create);
        assert!(created.warnings().is_empty());

        let plan = world.plan(&data("triggers_replace = 2"));
        assert_eq!(plan.action(ADDRESS), Action::Replace);
        assert_eq!(plan.replace_paths(ADDRESS), ["triggers_replace"]);
        assert_eq!(plan.before(ADDRESS)["id"], world.state().id(ADDRESS));
        assert_eq!(plan.after(ADDRESS)["triggers_replace"], 2);
        assert_eq!(plan.unknown(ADDRESS)["id"], true);

        let invalid = world.validate(&data("colour = 1"));
        assert_eq!(invalid.errors().only().code, "colour = 1");
    }
}

#[test]
#[should_panic(expected = "the plan after this apply is not empty")]
fn an_apply_that_does_not_settle_fails_the_test() {
    world_without_provider(Cli::Terraform).apply(&data("input = timestamp()"));
}

#[test]
#[should_panic(expected = "terraform_data.typo is not in the plan")]
fn a_mistyped_address_does_not_pass_as_unchanged() {
    world_without_provider(Cli::Terraform)
        .plan(&data(""))
        .action("terraform_data.typo");
}

#[test]
#[should_panic(expected = "a command that only reads sent a write")]
fn a_write_during_a_plan_fails_the_test() {
    let world = World::new();
    let path = "/api/2.1/clusters/list-zones";
    let gate = world.sandbox.hold(When::path(path), Moment::BeforeWork);
    let url = world.sandbox.url() + "/api/2.0/instance-pools/delete";
    std::thread::spawn(move || {
        gate.wait_for_request();
        let client = reqwest::blocking::Client::builder().no_proxy().build();
        client.unwrap().post(url).send().unwrap();
    });
    world.plan("data \"databricks_zones\" \"all\" {\nprovider = sparkfleet\n}");
}
