//! The script behind `make acceptance`, against the sandbox.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::json;
use sparkfleet::engine::Configuration;
use sparkfleet::provider::PROVIDER;
use sparkfleet::sandbox::{Fault, Moment, Reply, When};

use super::Account;
use crate::harness::{Cli, Output, PROVIDER_BINARY, Process, repository, tool};
use crate::trials::Kind;

fn acceptance(account: &Account, clouds: &str) -> Command {
    let mut command = account.command(tool("venv/bin/python"));
    command
        .arg(repository("acceptance/run.py"))
        .arg(PROVIDER_BINARY)
        .env("PATH", Cli::Terraform.path().parent().unwrap())
        .env("SPARKFLEET_ACCEPTANCE", clouds);
    command
}

fn write_operations(account: &Account) -> Vec<String> {
    let writes = account.sandbox.writes().into_iter();
    writes.map(|write| write.operation).collect()
}

fn folders_left(account: &Account) -> usize {
    let entries = fs::read_dir(account.root().join("tmp")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name());
    let ours = names.filter(|name| name.to_string_lossy().starts_with("sparkfleet-acceptance"));
    ours.count()
}

#[track_caller]
fn assert_nothing_is_left(account: &Account, output: &Output) {
    output.says("Nothing is left running.");
    // The fleets that it counts are those of the sandbox's own cluster.
    for kind in Kind::ALL.into_iter().filter(|kind| *kind != Kind::Fleet) {
        assert_eq!(kind.objects(&account.sandbox).len(), 0, "{kind}\n{output}");
    }
    assert_eq!(folders_left(account), 0);
}

fn refusal() -> Fault {
    let error = json!({"error": {"status": "INVALID_ARGUMENT", "message": "Not today"}});
    Fault::Reply(Reply::json(400, error))
}

#[test]
fn it_announces_each_type_and_takes_it_through_its_life() {
    let account = Account::new();
    let output = Output::of(&mut acceptance(&account, "databricks, aws,Google")).succeeded();
    let (announcement, _) = output.stdout.split_once("Create ...").unwrap();
    let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
    for type_name in catalog.resources.keys() {
        let line = format!("  {type_name}: A");
        assert!(
            announcement.contains(&line),
            "add acceptance/{type_name}.tf"
        );
    }
    output.says("as arn:aws:iam::123456789012:user/sandbox");
    output.says("Create ... Edit ... Import ... Destroy ... Passed.");
    assert_nothing_is_left(&account, &output);
    let sent = write_operations(&account);
    for edit in [
        "instance-pools/edit",
        "clusters/edit",
        "policies/clusters/edit",
        "AddTags",
        "ModifyInstanceFleet",
        "clusters.patch",
    ] {
        assert!(sent.contains(&edit.into()), "{edit}: {sent:?}");
    }
}

#[test]
fn it_makes_nothing_unless_the_clouds_are_listed_and_reachable() {
    let account = Account::new();
    for listed in ["", "1", "google,azure"] {
        let output = Output::of(&mut acceptance(&account, listed)).failed();
        output.says("so nothing was made");
    }
    assert_eq!(account.sandbox.requests().len(), 0);
    account.set_env("DATABRICKS_TOKEN", "wrong-token");
    let output = Output::of(&mut acceptance(&account, "google,databricks")).failed();
    output.says("Nothing was made.");
    assert_eq!(write_operations(&account), [""; 0]);
}

#[test]
fn it_cleans_up_after_a_failure_and_touches_only_the_listed_cloud() {
    let account = Account::new();
    let sandbox = &account.sandbox;
    sandbox.inject(When::operation("clusters.patch"), refusal());
    let output = Output::of(&mut acceptance(&account, "google")).failed();
    output.says("Not today").says("Failed.");
    assert_nothing_is_left(&account, &output);
    assert!(sandbox.requests().iter().all(|it| it.cloud == "dataproc"));
}

#[test]
fn after_ctrl_c_it_destroys_and_keeps_the_state_of_what_will_not_go() {
    let account = Account::new();
    let sandbox = &account.sandbox;
    let gate = sandbox.hold(When::operation("clusters.create"), Moment::AfterWork);
    sandbox.inject(When::operation("clusters.delete").always(), refusal());
    let process = Process::start(acceptance(&account, "google").process_group(0));
    gate.wait_for_request();
    process.press_ctrl_c();
    gate.release();
    let output = process.finish().failed();
    output.says("These may still be running: dataproc_cluster.");
    assert!(!output.stdout.contains("Edit ..."), "{output}");

    sandbox.clear_faults();
    let advice = output.stdout.lines().last().unwrap();
    let mut again = account.command("sh");
    Output::of(again.arg("-c").arg(format!("{advice} -auto-approve"))).succeeded();
    assert_eq!(Kind::Dataproc.objects(sandbox).len(), 0);
}
