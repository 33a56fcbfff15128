//! Our provider's blocks, its entry in `required_providers`, and `providers` maps.

use super::*;

#[test]
fn defaults_merge_and_arguments_are_copied_as_written() {
    let official = r#"provider "aws" {
  version             = "~> 5.0"
  region              = var.region # Ours too.
  allowed_account_ids = [local.account]
  max_retries         = 3
  dynamic "assume_role" {
    for_each = var.roles
    content {
      role_arn = assume_role.value
      policy   = <<EOT
{"a":
  1}
EOT
    }
  }
  endpoints {
    emr       = "http://emr"
    s3        = "http://s3"
    appstream = "http://appstream"
  }
}
provider "databricks" {
  alias = "account"
  host  = "https://accounts.cloud.databricks.com"
}
provider "google" {
  zone                      = "z"
  apigee_custom_endpoint    = "http://apigee"
  default_labels = merge(var.labels, {
    a = "b"
  })
  batching {
    send_after = "1s"
  }
}
"#;
    let scratch = project(&[
        ("main.tf", &format!("{CLUSTER}{FLEET}{POOL}")),
        ("providers.tf", official),
    ]);

    let output = write(&scratch, 0, &[]);

    let ours = r#"
provider "sparkfleet" {
  aws {
    region              = var.region
    allowed_account_ids = [local.account]
    dynamic "assume_role" {
      for_each = var.roles
      content {
        role_arn = assume_role.value
        policy   = <<EOT
{"a":
  1}
EOT
      }
    }
    endpoints {
      emr = "http://emr"
    }
  }

  google {
    default_labels = merge(var.labels, {
      a = "b"
    })
  }
}
"#;
    assert_eq!(scratch.read("providers.tf"), official.to_owned() + ours);
    output.says("providers.tf:5: max_retries is not copied. A throttled request");
    output
        .says("zone is not copied")
        .says("batching is not copied");
}

#[test]
fn a_module_without_provider_blocks_gets_none() {
    let scratch = converted(&[("main.tf", CLUSTER)]);
    let mut files = snapshot(&scratch.path("")).into_values();
    assert!(!files.any(|text| String::from_utf8(text).unwrap().contains("provider \"")));
}

#[test]
fn google_beta_shares_a_block_only_if_it_says_the_same() {
    let beta = using(&CLUSTER.replace("\"a\" {", "\"b\" {"), "\"google-beta\"");
    for (region, name) in [("a", "sparkfleet"), ("b", "sparkfleet.google_beta")] {
        let providers = provider("google-beta", &format!("region=\"{region}\""))
            + &provider("google", "region = \"a\"");
        let scratch = converted(&[
            ("main.tf", &format!("{beta}{CLUSTER}")),
            ("p.tf", &providers),
        ]);

        assert_has(
            &scratch,
            "main.tf",
            &format!("\"b\" {{ provider = {name} name"),
        );
        assert_has(&scratch, "main.tf", "\"a\" { provider = sparkfleet name");
        assert_has(
            &scratch,
            "p.tf",
            "\"sparkfleet\" { google { region = \"a\" } }",
        );
        let renamed = scratch.read("p.tf").contains("alias = \"google_beta\"");
        assert_eq!(renamed, region == "b");
    }
}

#[test]
fn aliases_are_passed_down_and_a_pair_of_clouds_gets_a_block() {
    let providers = provider("databricks", "alias = \"prod\"\nhost = \"p\"")
        + &provider("aws", "alias = \"west\"\nregion = \"w\"");
    let calls = call(
        "pools",
        "  providers = { databricks.ws = databricks.prod }\n",
    ) + &call(
        "both",
        "  providers = {\n    aws = aws.west,\n    databricks = databricks.prod,\n  }\n",
    );
    let aliased = "terraform {\n  required_providers {\n    databricks = {\n      \
                   source = \"databricks/databricks\"\n      \
                   configuration_aliases = [databricks.ws]\n    }\n  }\n}\n";

    let scratch = converted(&[
        ("main.tf", &calls),
        ("providers.tf", &providers),
        ("pools/main.tf", &(using(POOL, "databricks.ws") + aliased)),
        ("both/main.tf", &format!("{POOL}{FLEET}")),
    ]);

    assert_has(
        &scratch,
        "main.tf",
        "= databricks.prod, sparkfleet.ws = sparkfleet.prod }",
    );
    assert_has(
        &scratch,
        "main.tf",
        "= databricks.prod, sparkfleet = sparkfleet.west_prod }",
    );
    assert_has(
        &scratch,
        "providers.tf",
        "alias = \"prod\" databricks { host = \"p\" } }",
    );
    let pair = "alias = \"west_prod\" aws { region = \"w\" } databricks { host = \"p\" } }";
    assert_has(&scratch, "providers.tf", pair);
    assert_has(&scratch, "pools/main.tf", "provider = sparkfleet.ws");
    assert_has(
        &scratch,
        "pools/main.tf",
        "configuration_aliases = [sparkfleet.ws] } } }",
    );
}

#[test]
fn a_module_that_only_hands_down_the_default_is_not_touched() {
    let middle = call("inner", "");
    let scratch = converted(&[
        ("main.tf", &call("middle", "")),
        ("middle/main.tf", &middle),
        ("middle/inner/main.tf", POOL),
    ]);

    let files: Vec<_> = snapshot(&scratch.path("")).into_keys().collect();
    let expected = [
        "main.tf",
        "middle/inner/main.tf",
        "middle/inner/versions.tf",
        "middle/main.tf",
        "versions.tf",
    ];
    assert_eq!(files, expected);
    assert_eq!(scratch.read("middle/main.tf"), middle);
}

#[test]
fn local_names_and_our_address_are_taken_from_the_configuration() {
    let required = "terraform {\nrequired_providers {\namazon = { source = \"hashicorp/aws\" }\n\
                    spark = { source = \"example.org/platform/sparkfleet\" }\n}\n}\n";
    let root = format!(
        "{required}{}{}",
        provider("amazon", "region = \"a\""),
        call("child", "")
    );
    let scratch = project(&[("main.tf", &root), ("child/main.tf", FLEET)]);

    let output = write(&scratch, 0, &[]);

    assert_has(
        &scratch,
        "main.tf",
        "provider \"spark\" { aws { region = \"a\" } }",
    );
    assert_has(
        &scratch,
        "child/versions.tf",
        "source = \"example.org/platform/sparkfleet\"",
    );
    assert!(!output.stdout.contains("install"), "{output}");
}

#[test]
fn a_second_root_is_wired_to_the_module_that_the_first_converted() {
    let root = |region: &str| {
        provider("google", &format!("alias = \"eu\"\nregion = \"{region}\""))
            + "module \"spark\" {\nsource = \"../../spark\"\nproviders = { google = google.eu }\n}\n\
               import {\nto = module.spark.google_dataproc_cluster.a\nid = \"a\"\n}\n\
               data \"x\" \"y\" {\ndepends_on = [module.spark]\n}\n"
    };
    let scratch = project(&[
        ("envs/dev/main.tf", &root("dev")),
        ("envs/prod/main.tf", &root("prod")),
        ("spark/main.tf", CLUSTER),
    ]);

    let first = write(&scratch, 0, &["envs/dev"]);
    let second = write(&scratch, 0, &["envs/prod"]);

    first
        .says("spark/main.tf:1: If other root modules call")
        .says("cd ./envs/dev");
    second.says(
        "-target=module.spark.google_dataproc_cluster.a -target=module.spark.dataproc_cluster.a",
    );

    for name in ["main.tf", "versions.tf"] {
        let dev = scratch.read(format!("envs/dev/{name}"));
        assert_eq!(
            scratch.read(format!("envs/prod/{name}")),
            dev.replace("dev", "prod")
        );
    }
}

#[test]
fn a_configuration_that_was_switched_by_hand_is_left_alone() {
    let fleet = using(&FLEET.replace("aws_emr", "emr"), "sparkfleet");
    let required =
        "terraform {\nrequired_providers {\nsparkfleet = { source = \"a/sparkfleet\" }\n}\n}\n";
    let root = provider("sparkfleet", "aws {\nregion = \"ours\"\n}")
        + &provider("aws", "alias = \"logs\"\nregion = \"other\"")
        + &call("child", "providers = { aws = aws.logs }\n")
        + required;

    let scratch = project(&[("main.tf", &root), ("child/main.tf", &(fleet + required))]);

    untouched(&scratch, 0).says("No file needs a change.");
}

#[test]
fn a_setting_that_cannot_be_copied_stops_until_our_block_is_written() {
    for (name, body, resource, says) in [
        (
            "aws",
            "a_later_login = true",
            FLEET,
            "p.tf:2: Our provider has no setting a_later_login",
        ),
        (
            "databricks",
            "azure_workspace_resource_id = \"x\"",
            POOL,
            "needs host",
        ),
        (
            "databricks",
            "host = \"https://accounts.azuredatabricks.net\"",
            POOL,
            "Databricks account",
        ),
    ] {
        let scratch = project(&[("main.tf", resource), ("p.tf", &provider(name, body))]);
        untouched(&scratch, 1).says(says).says("Held back:");

        scratch.write("ours.tf", provider("sparkfleet", &format!("{name} {{}}")));
        write(&scratch, 0, &[]).says("are used as they are");
        assert_has(&scratch, "main.tf", "provider = sparkfleet");
    }
}

#[test]
fn a_file_that_hides_another_from_opentofu_is_edited_with_it() {
    let versions = |line| format!("terraform {{\n  required_providers {{\n    {line}\n  }}\n}}\n");
    let scratch = project(&[
        ("main.tf", CLUSTER),
        (
            "versions.tf",
            &versions("google = { source = \"hashicorp/google\" }"),
        ),
        (
            "versions.tofu",
            &versions("google = { source = \"opentofu/google\" }"),
        ),
    ]);

    write(&scratch, 0, &[]);

    for name in ["versions.tf", "versions.tofu"] {
        assert_has(&scratch, name, "google\" } sparkfleet = {");
    }
    write(&project(&[("main.tofu", CLUSTER)]), 0, &[]).says("tofu init");
}
