//! Types, `provider` lines, moves and references.

use sparkfleet::engine::Configuration;
use sparkfleet::provider::PROVIDER;

use super::*;

#[test]
fn a_resource_gets_its_type_its_provider_and_its_move() {
    let scratch = converted(&[(
        "main.tf",
        "# Nightly.\nresource \"google_dataproc_cluster\" \"a\" { # ours\n    count = 2\n\n    \
         region=\"r\"\n} // end\noutput \"a\" { value = google_dataproc_cluster.a[*].name }",
    )]);

    assert_eq!(
        scratch.read("main.tf"),
        "# Nightly.\nresource \"dataproc_cluster\" \"a\" { # ours\n    provider = sparkfleet\n\n    \
         count = 2\n\n    region=\"r\"\n} // end\n\nmoved {\n  from = google_dataproc_cluster.a\n  \
         to   = dataproc_cluster.a\n}\noutput \"a\" { value = dataproc_cluster.a[*].name }"
    );
    assert_eq!(
        scratch.read("versions.tf"),
        "terraform {\n  required_providers {\n    sparkfleet = {\n      \
         source = \"terraform.local/local/sparkfleet\"\n    }\n  }\n}\n"
    );
}

#[test]
fn every_served_type_is_converted() {
    let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
    let types: Vec<_> = catalog.resources.values().map(|it| it.info()).collect();
    let blocks = types
        .iter()
        .map(|it| format!("resource {:?} \"a\" {{}}\n", it.official_name));

    let scratch = converted(&[("main.tf", &blocks.collect::<String>())]);

    for info in types {
        let (old, new) = (info.official_name, info.name);
        assert_has(
            &scratch,
            "main.tf",
            &format!("resource {new:?} \"a\" {{ provider = sparkfleet }}"),
        );
        let moved = format!("from = {old}.a\n  to   = {new}.a");
        assert_eq!(
            scratch.read("main.tf").contains(&moved),
            old != new,
            "{new}"
        );
    }
}

#[test]
fn references_are_renamed_by_token() {
    // `@` is the type where it must change, and `^` where it must stay.
    let text = r#"
        # ^.a is the cluster.
        resource "^_iam_binding" "a" {
          cluster    = @.a.name /* ^.a */
          role       = "^.a ${@.a.id} $${^.a.id}"
          members    = [^_iam_binding.b.id, data.^.a.id, ^.other.id, module.m.^.a, var.^.a]
          depends_on = [@.a, "@.a"]
          lifecycle {
            replace_triggered_by = [@.a.id]
            precondition {
              condition     = !(@ . a.name == "x") && 1 + length(@.a.name) > -@.a.id
              error_message = <<EOT
        ^.a %{ if @.a.name != "x" }é${@.a.name}%{ else }${@.a.id}%{ endif }
        %{ for ^ in [@.a.name] }${^.a}%{ endfor }
        EOT
            }
          }
          dynamic "condition" {
            for_each = { (@.a.name) = var.m[@.a.id], ^ = provider::google::f(@.a.id) }
            content { title = [for ^ in [@.a.name] : ^.a if ^.a != ""] }
          }
        }
        locals { b = true ? @.a.name : "${@.a.id}" }
        moved {
          from = ^.older
          to   = ^.a
        }
        removed {
          from = ^.gone
        }
    "#;
    let before = text.replace(['@', '^'], "google_dataproc_cluster");
    let after = text
        .replace('^', "google_dataproc_cluster")
        .replace('@', "dataproc_cluster");

    let scratch = converted(&[("main.tf", CLUSTER), ("users.tf", &before)]);

    assert_eq!(scratch.read("users.tf"), after);
}

#[test]
fn an_import_gets_a_provider_only_in_the_root() {
    let import = |to: &str, more: &str| format!("import {{\n  to = {to}\n  id = \"x\"\n{more}}}\n");
    let imports = import("google_dataproc_cluster.a", "")
        + &import("databricks_instance_pool.a", "  provider = databricks\n")
        + &import("module.child[\"k\"].aws_emr_instance_fleet.a[0]", "")
        + &import("google_dataproc_cluster.generated", "");

    let scratch = converted(&[
        ("main.tf", &format!("{CLUSTER}{POOL}{}", call("child", ""))),
        ("child/main.tf", FLEET),
        ("imports.tf", &imports),
    ]);

    let expected =
        "import {\n  provider = sparkfleet\n\n  to = dataproc_cluster.a\n  id = \"x\"\n}\n"
            .to_owned()
            + &import("databricks_instance_pool.a", "  provider = sparkfleet\n")
            + &import("module.child[\"k\"].emr_instance_fleet.a[0]", "")
            + &import("google_dataproc_cluster.generated", "");
    assert_eq!(scratch.read("imports.tf"), expected);
}

#[test]
fn blocks_on_one_line_are_opened() {
    let scratch = converted(&[(
        "main.tf",
        "terraform {}\nresource google_dataproc_cluster a { region = \"r\" }\n\
         output \"a\" { value = google_dataproc_cluster.a.cluster_config[0].bucket }\n",
    )]);

    let text = scratch.read("main.tf");
    let resource = "resource dataproc_cluster a {\n  provider = sparkfleet\n\n  region = \"r\"\n\n  \
                    cluster_config {}\n}\n";
    assert!(
        text.starts_with("terraform {\n  required_providers {\n"),
        "{text}"
    );
    assert!(text.contains(resource), "{text}");
}

#[test]
fn an_override_file_follows_its_resource() {
    let scratch = project(&[
        (
            "main.tf",
            &format!("provider \"google\" {{\n alias = \"eu\"\n region = \"a\"\n}}\n{CLUSTER}"),
        ),
        (
            "a_override.tf",
            "provider \"google\" {\n alias = \"eu\"\n region = \"b\"\n}\n\
             resource \"google_dataproc_cluster\" \"a\" {\n provider = google.eu\n}\n",
        ),
    ]);

    write(&scratch, 1, &[]).says("An override file chose this resource's provider");

    for (file, region) in [("main.tf", "a"), ("a_override.tf", "b")] {
        let ours = format!("alias = \"eu\" google {{ region = \"{region}\" }}");
        assert_has(&scratch, file, &ours);
    }
    assert_has(
        &scratch,
        "a_override.tf",
        "resource \"dataproc_cluster\" \"a\" { provider = sparkfleet.eu }",
    );
    assert!(!scratch.read("a_override.tf").contains("moved"));
}

#[test]
fn lookups_stay_official_unless_they_are_named() {
    let lookups =
        "data \"databricks_node_type\" \"a\" {}\ndata \"databricks_cluster_policy\" \"a\" {}\n";
    let scratch = converted(&[("main.tf", POOL), ("data.tf", lookups)]);
    assert_eq!(scratch.read("data.tf"), lookups);

    write(
        &scratch,
        0,
        &[
            "--only",
            "databricks_node_type",
            "--only",
            "databricks_cluster_policy",
        ],
    );

    let expected = lookups.replacen("{}", "{\n  provider = sparkfleet\n}", 1);
    assert_eq!(scratch.read("data.tf"), expected);
}

#[test]
fn only_limits_the_types_and_a_later_run_adds_to_it() {
    let providers =
        "provider \"aws\" {\n  region = \"a\"\n}\nprovider \"google\" {\n  region = \"g\"\n}\n";
    let scratch = project(&[
        ("main.tf", CLUSTER),
        ("fleet.tf", FLEET),
        ("providers.tf", providers),
    ]);

    write(&scratch, 0, &["--only", "aws_emr_instance_fleet"]);
    assert_eq!(scratch.read("main.tf"), CLUSTER);
    assert_has(
        &scratch,
        "providers.tf",
        "provider \"sparkfleet\" { aws { region = \"a\" } }",
    );

    write(&scratch, 0, &[]);
    assert_has(
        &scratch,
        "providers.tf",
        "aws { region = \"a\" } google { region = \"g\" } }",
    );

    let unknown = migrate(&scratch, &["--only", "dataproc_cluster"]);
    assert_eq!(unknown.code, Some(2));
    unknown
        .says("--only dataproc_cluster")
        .says("google_dataproc_cluster");
}

#[test]
fn official_defaults_that_a_replacement_would_lose_are_offered() {
    let body = "resource \"google_dataproc_cluster\" \"a\" {\n  cluster_config {\n    \
                gce_cluster_config {}\n  }\n}\n";

    let output = write(&project(&[("main.tf", body)]), 0, &[]);

    output
        .says("main.tf:1: dataproc_cluster.a keeps its region")
        .says("`region = \"global\"`");
    output
        .says("main.tf:3: dataproc_cluster.a keeps")
        .says("`internal_ip_only = false`");
    let complete = write(&project(&[("main.tf", CLUSTER)]), 0, &[]);
    assert!(!complete.stdout.contains("Notes"), "{complete}");
}

#[test]
fn a_reference_with_the_resource_prefix_counts_like_any_other() {
    let users = "output \"o\" {\n  value = resource.@.a.cluster_config[0].bucket\n}\n\
                 data \"x\" \"y\" {\n  depends_on = [resource.@.a]\n}\n";
    let before = users.replace('@', "google_dataproc_cluster");
    let scratch = project(&[("main.tf", CLUSTER), ("users.tf", &before)]);

    write(&scratch, 0, &[]).says("-target=dataproc_cluster.a");

    assert_eq!(
        scratch.read("users.tf"),
        users.replace('@', "dataproc_cluster")
    );
    assert_has(&scratch, "main.tf", "cluster_config {}");

    let json = r#"{"output": {"o": {"value": "${resource.google_dataproc_cluster.a.id}"}}}"#;
    untouched(&project(&[("main.tf", CLUSTER), ("x.tf.json", json)]), 1).says("x.tf.json:1");
}
