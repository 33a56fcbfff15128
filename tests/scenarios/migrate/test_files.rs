//! `.tftest.hcl` files.

use super::*;

const TEST: &str = r#"
mock_provider "google" {
  mock_resource "google_dataproc_cluster" {
    defaults = { id = "by-type" }
  }
  override_resource {
    target = module.child.google_dataproc_cluster.inner
    values = { id = "by-address" }
  }
}

mock_provider "google" {
  alias = "other"
}

run "defaults" {
  assert {
    condition     = google_dataproc_cluster.outer.id == "by-type" && module.child.id == "by-address"
    error_message = "The mock's values are lost."
  }
}

run "passed" {
  providers = { google = google.other }

  override_resource {
    target = google_dataproc_cluster.outer
    values = { id = "in-run" }
  }
  plan_options {
    replace = [google_dataproc_cluster.outer]
  }
  assert {
    condition     = google_dataproc_cluster.outer.id == "in-run"
    error_message = "The override is lost."
  }
}
"#;

#[test]
fn a_mocked_test_still_passes_and_reaches_no_cloud() {
    let world = google_world(Cli::Terraform);
    let root =
        google_block(&world, "google", "") + &official_cluster("outer", "") + &call("child", "");
    let child = official_cluster("inner", "")
        + "output \"id\" { value = google_dataproc_cluster.inner.id }\n";
    world.write("main.tf", root);
    world.write("child/main.tf", child);
    world.write("tests/mocked.tftest.hcl", TEST);

    write(&world, 0, &[]);

    world.run(&["get"]).succeeded();
    let test = world.run(&["test"]).succeeded();
    test.says("2 passed");
    assert!(test.requests().is_empty(), "{test}");
    assert_has(
        &world,
        "tests/mocked.tftest.hcl",
        "google.other, sparkfleet = sparkfleet.other }",
    );
}

#[test]
fn the_provider_blocks_of_a_test_are_copied() {
    let test = "provider \"aws\" {\n  region = \"test\"\n}\nrun \"a\" {}\n";
    let scratch = converted(&[("main.tf", FLEET), ("a.tftest.hcl", test)]);
    assert_has(
        &scratch,
        "a.tftest.hcl",
        "provider \"sparkfleet\" { aws { region = \"test\" } }",
    );
}

#[test]
fn a_test_that_mocks_one_of_two_clouds_mocks_ours_and_is_reported() {
    let test = "mock_provider \"aws\" {}\nprovider \"google\" {\n  region = \"r\"\n}\n";
    let scratch = project(&[
        ("main.tf", &format!("{FLEET}{CLUSTER}")),
        ("a.tftest.hcl", test),
    ]);

    write(&scratch, 1, &[])
        .says("a.tftest.hcl:1")
        .says("cannot treat google as the test did");

    assert_has(&scratch, "a.tftest.hcl", "mock_provider \"sparkfleet\" {}");
}

#[test]
fn a_test_that_cannot_be_given_a_mock_holds_its_module_back() {
    for (name, text) in [("a.tftest.json", "{}"), ("tests/a.tftest.hcl", "run {")] {
        untouched(&project(&[("main.tf", FLEET), (name, text)]), 1).says(name);
    }
}

#[test]
fn tests_are_found_in_any_folder_of_their_module() {
    let scratch = project(&[("main.tf", &call("child", "")), ("child/main.tf", FLEET)]);
    let names = [
        "spec",
        "tests/unit",
        "child",
        "child/tests",
        "child/checks/fast",
    ];
    let names = names.map(|folder| format!("{folder}/a.tftest.hcl"));
    for name in &names {
        scratch.write(name, "mock_provider \"aws\" {}\n");
    }

    write(&scratch, 0, &[]);

    for name in &names {
        assert_has(&scratch, name, "mock_provider \"sparkfleet\" {}");
    }
}

#[test]
fn the_test_of_a_module_that_is_not_called_is_listed() {
    let (name, mock) = (
        "examples/a/tests/a.tftest.hcl",
        "mock_provider \"aws\" {}\n",
    );
    let scratch = project(&[
        ("main.tf", FLEET),
        (
            "examples/a/main.tf",
            "module \"it\" {\nsource = \"../..\"\n}\n",
        ),
        (name, mock),
    ]);

    write(&scratch, 1, &[]).says(&format!("{name}:1: This test is beside a module"));
    assert_eq!(scratch.read(name), mock);

    write(&scratch, 0, &["examples/a"]);
    assert_has(&scratch, name, "mock_provider \"sparkfleet\" {}");
}
