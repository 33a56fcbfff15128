//! What is refused, or doubted, before any request.

use super::*;
use crate::harness::Diagnostics;

const NODES: &str = "node_type_id = \"i3.xlarge\"\n";

/// Plans one cluster for each case, and checks that each gets exactly the one diagnostic.
fn check(cases: &[(String, &str, &str)], pick: impl Fn(&Step) -> Diagnostics) {
    let name = |index| format!("c{index}");
    let config: String = cases
        .iter()
        .enumerate()
        .map(|(index, (body, ..))| bare(&name(index), body))
        .collect();
    let step = workspace().step(&config, &["plan", "-json"]);
    // A plan that stands looks for twins.
    assert!(step.errors().is_empty() || step.requests().is_empty());
    assert_eq!(
        step.errors().len() + step.warnings().len(),
        cases.len(),
        "{step}"
    );
    for (index, (_, path, phrase)) in cases.iter().enumerate() {
        pick(&step)
            .about(&address(&name(index)))
            .expect(&[path, phrase]);
    }
}

fn with_nodes(body: &str) -> String {
    format!("{NODES}{body}")
}

#[test]
fn limits_and_choices_are_refused_with_the_attributes_path() {
    let cases = [
        (
            "custom_tags = { for n in range(46) : n => \"x\" }",
            "custom_tags",
            "at most 45",
        ),
        (
            "ssh_public_keys = range(11)",
            "ssh_public_keys",
            "at most 10",
        ),
        (
            "autotermination_minutes = 9",
            "autotermination_minutes",
            "10 to 43200",
        ),
        (
            "autotermination_minutes = 43201",
            "autotermination_minutes",
            "10 to 43200",
        ),
        ("num_workers = -1", "num_workers", "at least 0"),
        (
            "autoscale { min_workers = -1 }",
            "autoscale.min_workers",
            "at least 0",
        ),
        (
            "autoscale {\nmin_workers = 3\nmax_workers = 2\n}",
            "autoscale.min_workers",
            "above max_workers",
        ),
        (
            "runtime_engine = \"TURBO\"",
            "runtime_engine",
            "STANDARD, PHOTON",
        ),
        (
            &format!("idempotency_token = {:?}", "x".repeat(65)),
            "idempotency_token",
            "64",
        ),
        (
            "aws_attributes { availability = \"SPOT_AZURE\" }",
            "aws_attributes.availability",
            "SPOT_WITH_FALLBACK",
        ),
        (
            "aws_attributes { spot_bid_price_percent = 10001 }",
            "spot_bid_price_percent",
            "10000",
        ),
        (
            "aws_attributes { ebs_volume_type = \"gp3\" }",
            "ebs_volume_type",
            "GENERAL_PURPOSE_SSD",
        ),
        (
            "aws_attributes { ebs_volume_count = 11 }",
            "ebs_volume_count",
            "10",
        ),
        (
            "azure_attributes { availability = \"SPOT\" }",
            "azure_attributes.availability",
            "SPOT_AZURE",
        ),
        (
            "azure_attributes { spot_bid_max_price = -2 }",
            "spot_bid_max_price",
            "positive price",
        ),
        (
            "gcp_attributes { availability = \"SPOT\" }",
            "gcp_attributes.availability",
            "PREEMPTIBLE_GCP",
        ),
    ];
    check(
        &cases.map(|(body, path, phrase)| (with_nodes(body), path, phrase)),
        |step| step.errors(),
    );
}

#[test]
fn what_no_cluster_could_mean_is_refused_at_validation() {
    let cases = [
        ("num_workers = 1.5", "num_workers", "whole number"),
        (
            "timeouts { create = \"soon\" }",
            "timeouts.create",
            "duration",
        ),
        ("state = \"TERMINATED\"", "read-only", "write desired_state"),
        ("id = \"x\"", "id", "read-only"),
        ("cluster_id = \"x\"", "cluster_id", "read-only"),
        ("url = \"x\"", "url", "read-only"),
        ("default_tags = { a = \"b\" }", "default_tags", "read-only"),
    ];
    let config: String = (0..)
        .zip(cases)
        .map(|(index, (body, ..))| cluster(&format!("c{index}"), body))
        .collect();

    let errors = workspace().validate(&config).errors();

    for (index, (_, subject, phrase)) in cases.iter().enumerate() {
        errors
            .about(&address(&format!("c{index}")))
            .expect(&[subject, phrase]);
    }
}

#[test]
fn an_eleventh_init_script_is_refused() {
    let script = "init_scripts {\nfile { destination = \"file:/a\" }\n}\n";
    let errors = workspace().plan_error(&etl(&script.repeat(11))).errors();
    errors.expect(&["init_scripts", "at most 10"]);
}

#[test]
fn settings_that_do_not_fit_together_are_refused() {
    let pool = "instance_pool_id = \"pool\"\n";
    let driver = "driver_node_type_id = \"m5.large\"\n";
    let driver_pool = "driver_instance_pool_id = \"pool\"\n";
    let single = "kind = \"CLASSIC_PREVIEW\"\nis_single_node = true\n";
    let login =
        "docker_image {\nurl = \"a\"\nbasic_auth {\nusername = \"b\"\npassword = \"first\"\n";
    let cases = [
        (String::new(), "node_type_id", "needs nodes"),
        (with_nodes(pool), "node_type_id", "exclude each other"),
        (
            [pool, driver].concat(),
            "driver_node_type_id",
            "exclude each other",
        ),
        (
            [pool, driver_pool, driver].concat(),
            "driver_instance_pool_id",
            "exclude each other",
        ),
        (
            with_nodes(driver_pool),
            "driver_instance_pool_id",
            "Set instance_pool_id too",
        ),
        (
            with_nodes("aws_attributes {}\ngcp_attributes {}"),
            "gcp_attributes",
            "exclude each other",
        ),
        (
            with_nodes("is_single_node = true"),
            "is_single_node",
            "CLASSIC_PREVIEW",
        ),
        (
            with_nodes("use_ml_runtime = true"),
            "use_ml_runtime",
            "CLASSIC_PREVIEW",
        ),
        (
            [NODES, single, "num_workers = 1"].concat(),
            "num_workers",
            "no workers",
        ),
        (with_nodes("library {}"), "library", "Set one of"),
        (
            with_nodes("library {\njar = \"a\"\nwhl = \"b\"\n}"),
            "library",
            "exclude each other",
        ),
        (with_nodes("init_scripts {}"), "init_scripts", "Set one of"),
        (
            with_nodes("cluster_log_conf {}"),
            "cluster_log_conf",
            "Set one of",
        ),
        (
            with_nodes("cluster_log_conf {\ns3 { destination = \"s3://a\" }\n}"),
            "cluster_log_conf.s3",
            "region or endpoint",
        ),
        (
            [NODES, login, "password_wo = \"second\"\n}\n}"].concat(),
            "password_wo",
            "exclude each other",
        ),
        (
            [NODES, login, "password_wo_version = 1\n}\n}"].concat(),
            "password_wo_version",
            "goes with password_wo",
        ),
    ];
    check(&cases, |step| step.errors());
}

#[test]
fn doubtful_values_earn_only_a_warning() {
    let disk = |kind: &str, size: u32| {
        format!("aws_attributes {{\nebs_volume_type = {kind:?}\nebs_volume_size = {size}\n}}")
    };
    let mount = "cluster_mount_info {\nlocal_mount_dir_path = \"/a\"\nnetwork_filesystem_info { server_address = \"b\" }\n}";
    let cases = [
        (
            &*disk("GENERAL_PURPOSE_SSD", 80),
            "ebs_volume_size",
            "100 to 4096",
        ),
        (
            &disk("THROUGHPUT_OPTIMIZED_HDD", 100),
            "ebs_volume_size",
            "500 to 4096",
        ),
        (
            "autoscale {\nmin_workers = 2\nmax_workers = 2\n}",
            "min_workers",
            "equals max_workers",
        ),
        (
            "data_security_mode = \"NEXT_YEARS\"",
            "data_security_mode",
            "sent as written",
        ),
        (
            "init_scripts {\ns3 { destination = \"s3://a\" }\n}",
            "init_scripts.s3",
            "region or endpoint",
        ),
        (mount, "cluster_mount_info", "may ignore it"),
    ];
    check(
        &cases.map(|(body, path, phrase)| (with_nodes(body), path, phrase)),
        |step| step.warnings(),
    );
}

#[test]
fn boundary_and_unknown_values_pass() {
    let config = [
        "variable \"unknown\" {}\n".to_owned(),
        cluster(
            "low",
            "autotermination_minutes = 10\nazure_attributes { spot_bid_max_price = 0 }",
        ),
        cluster(
            "high",
            "autotermination_minutes = 43200\ncustom_tags = { for n in range(45) : n => \"x\" }",
        ),
        bare("policy", "policy_id = var.unknown"),
        bare(
            "pool",
            "instance_pool_id = var.unknown\ndriver_instance_pool_id = \"pool\"",
        ),
        cluster(
            "kind",
            "kind = var.unknown\nis_single_node = true\nnum_workers = var.unknown",
        ),
        cluster(
            "blocks",
            "library { jar = var.unknown }\ndynamic \"init_scripts\" {\nfor_each = var.unknown\ncontent {}\n}",
        ),
    ];
    let step = workspace().validate(&config.concat()).succeeded();
    assert!(step.warnings().is_empty(), "{step}");
}
