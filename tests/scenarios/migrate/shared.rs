//! Child modules that were converted earlier, or that other root modules call too.

use super::*;

fn module(name: &str, source: &str, providers: &str) -> String {
    let map = match providers {
        "" => String::new(),
        _ => format!("providers = {{ {providers} }}\n"),
    };
    format!("module \"{name}\" {{\nsource = \"../{source}\"\n{map}}}\n")
}

fn append(scratch: &Scratch, file: &str, text: &str) {
    scratch.write(file, scratch.read(file) + text);
}

/// With `spark` converted from the root module `first`.
fn sharing(spark: &str) -> Scratch {
    let scratch = project(&[
        ("spark/main.tf", spark),
        ("first/main.tf", &module("spark", "spark", "")),
    ]);
    write(&scratch, 0, &["first"]);
    scratch
}

#[test]
fn a_converted_module_is_wired_in_a_root_that_has_our_provider_already() {
    for (cloud, setting, resource) in [("google", "project", CLUSTER), ("databricks", "host", POOL)]
    {
        let scratch = sharing(resource);
        let root = provider(cloud, &format!("{setting} = \"a\""))
            + &provider(cloud, &format!("alias = \"eu\"\n{setting} = \"b\""));
        scratch.write("second/main.tf", root + resource);
        write(&scratch, 0, &["second"]);
        let calls = module("spark", "spark", &format!("{cloud} = {cloud}.eu"));
        append(
            &scratch,
            "second/main.tf",
            &(calls + &module("plain", "spark", "")),
        );

        write(&scratch, 1, &["second"]).says("now gets sparkfleet.eu in place of the default");

        let ours = format!("\"sparkfleet\" {{ alias = \"eu\" {cloud} {{ {setting} = \"b\" }} }}");
        assert_has(&scratch, "second/main.tf", &ours);
        assert_has(
            &scratch,
            "second/main.tf",
            ".eu, sparkfleet = sparkfleet.eu }",
        );
        assert_has(&scratch, "second/main.tf", &module("plain", "spark", ""));
        migrate(&scratch, &["second"]).succeeded();
    }
}

#[test]
fn a_converted_module_gets_a_default_block_where_only_an_alias_was_ours() {
    let scratch = sharing(CLUSTER);
    let root = provider("google", "project = \"a\"")
        + &provider("google", "alias = \"eu\"\nproject = \"b\"")
        + &using(CLUSTER, "google.eu");
    scratch.write("second/main.tf", root);
    write(&scratch, 0, &["second"]);
    append(&scratch, "second/main.tf", &module("spark", "spark", ""));

    write(&scratch, 1, &["second"]).says("sparkfleet now gets these settings");

    assert_has(
        &scratch,
        "second/main.tf",
        "\"sparkfleet\" { google { project = \"a\" } }",
    );
}

#[test]
fn a_call_whose_default_has_the_right_settings_is_left_alone() {
    let scratch = sharing(POOL);
    let root = provider("databricks", "alias = \"ws\"\nhost = \"a\"")
        + &provider("sparkfleet", "databricks {\nhost = \"a\"\n}")
        + &module("spark", "spark", "databricks = databricks.ws");
    scratch.write("main.tf", root.replace("../", "./"));
    scratch.write("versions.tf", scratch.read("first/versions.tf"));

    untouched(&scratch, 0).says("No file needs a change.");
}

#[test]
fn a_resource_that_has_its_settings_from_the_environment_keeps_them() {
    let scratch = converted(&[("main.tf", CLUSTER)]);
    let beta = using(&CLUSTER.replace("\"a\" {", "\"b\" {"), "google-beta");
    scratch.write(
        "beta.tf",
        provider("google-beta", "project = \"b\"") + &beta,
    );

    write(&scratch, 0, &[]);

    assert_has(
        &scratch,
        "beta.tf",
        "alias = \"google_beta\" google { project = \"b\" }",
    );
    assert_has(&scratch, "beta.tf", "provider = sparkfleet.google_beta");
}

#[test]
fn google_and_google_beta_stay_apart_in_a_child_module() {
    let beta = using(&CLUSTER.replace("\"a\" {", "\"b\" {"), "google-beta");
    for spark in [format!("{CLUSTER}{beta}"), beta] {
        let scratch = sharing(&spark);
        let root = provider("google", "project = \"a\"")
            + &provider("google-beta", "project = \"b\"")
            + &using(CLUSTER, "google")
            + &module("spark", "spark", "");
        scratch.write("second/main.tf", root);

        write(&scratch, 0, &["second"]);

        assert_has(
            &scratch,
            "spark/main.tf",
            "\"b\" { provider = sparkfleet.google_beta",
        );
        assert_has(
            &scratch,
            "first/main.tf",
            "sparkfleet.google_beta = sparkfleet }",
        );
        for wanted in [
            "sparkfleet.google_beta = sparkfleet.google_beta }",
            "alias = \"google_beta\" google { project = \"b\" }",
            "\"sparkfleet\" { google { project = \"a\" } }",
        ] {
            assert_has(&scratch, "second/main.tf", wanted);
        }
    }
}

#[test]
fn a_module_that_is_converted_alone_is_reported_and_keeps_google_beta() {
    let required = "terraform {\nrequired_providers {\n\
                    google-beta = { source = \"hashicorp/google-beta\" }\n}\n}\n";
    let root = provider("google", "project = \"a\"")
        + &provider("google-beta", "project = \"b\"")
        + &call("spark", "");
    let scratch = project(&[
        ("main.tf", &root),
        ("spark/main.tf", &(using(CLUSTER, "google-beta") + required)),
    ]);

    write(&scratch, 1, &["spark"]).says("google-beta is taken to have the settings of google");
    write(&scratch, 0, &[]);

    assert_has(
        &scratch,
        "main.tf",
        "\"sparkfleet\" { google { project = \"b\" } }",
    );
}

#[test]
fn calls_that_pass_google_and_google_beta_stay_apart() {
    let middle = module("a", "spark", "") + &module("b", "spark", "google = google-beta");
    let root = |beta: &str| {
        provider("google", "project = \"a\"")
            + &provider("google-beta", &format!("project = \"{beta}\""))
            + &module("middle", "middle", "")
    };
    let scratch = project(&[
        ("spark/main.tf", CLUSTER),
        ("middle/main.tf", &middle),
        ("first/main.tf", &root("a")),
        ("second/main.tf", &root("b")),
    ]);

    write(&scratch, 0, &["first"]);
    write(&scratch, 0, &["second"]);

    assert_has(
        &scratch,
        "middle/main.tf",
        "google-beta, sparkfleet = sparkfleet.google_beta }",
    );
    assert_has(
        &scratch,
        "second/main.tf",
        "sparkfleet.google_beta = sparkfleet.google_beta }",
    );
    assert_has(
        &scratch,
        "second/main.tf",
        "alias = \"google_beta\" google { project = \"b\" }",
    );
}

#[test]
fn every_root_is_told_the_order_of_its_applies() {
    let root =
        module("spark", "spark", "") + "data \"x\" \"y\" {\ndepends_on = [module.spark]\n}\n";
    let scratch = project(&[
        (
            "spark/main.tf",
            &(provider("google", "project = \"a\"") + CLUSTER),
        ),
        ("first/main.tf", &root),
        ("no_edit/main.tf", &root),
        ("own_edit/main.tf", &format!("{root}{POOL}")),
    ]);

    for (folder, heading) in [
        ("first", "Next:"),
        (
            "no_edit",
            "If you have not yet applied the switch in this root module:",
        ),
        ("own_edit", "Next:"),
    ] {
        write(&scratch, 0, &[folder]).says(heading).says(
            "-target=module.spark.google_dataproc_cluster.a -target=module.spark.dataproc_cluster.a",
        );
    }
}

#[test]
fn a_switched_resource_that_cannot_be_wired_is_not_called_held_back() {
    let scratch = sharing(CLUSTER);
    let root = provider("google", "a_later_login = true") + &call("spark", "");
    scratch.write("main.tf", root);

    let output = untouched(&scratch, 1);

    output.says("Already switched, so do not apply until then: dataproc_cluster.a in spark.");
    assert!(!output.stdout.contains("Held back"), "{output}");
}

#[test]
fn a_call_that_lacks_an_alias_of_ours_is_listed() {
    let scratch = project(&[
        ("main.tf", &call("spark", "")),
        ("spark/main.tf", &using(POOL, "sparkfleet.ws")),
    ]);
    untouched(&scratch, 1).says("main.tf:1: Module \"spark\" is not passed sparkfleet.ws");
}
