//! What is refused at plan, before any request.

use super::*;

#[test]
fn what_the_api_would_refuse_is_refused_with_its_attribute() {
    let tags = "custom_tags = { for n in range(46) : n => \"x\" }";
    let both_names = "gcp_attributes {\navailability = \"ON_DEMAND_GCP\"\ngcp_availability = \"ON_DEMAND_GCP\"\n}";
    let both_disks = "disk_spec {\ndisk_type {\nebs_volume_type = \"GENERAL_PURPOSE_SSD\"\nazure_disk_volume_type = \"PREMIUM_LRS\"\n}\n}";
    let cases = [
        (
            pool("").replace("= \"warm\"", "= \"\""),
            "instance_pool_name",
            "1 to 100",
        ),
        (
            pool("").replace("= \"warm\"", &format!("= \"{}\"", "é".repeat(101))),
            "instance_pool_name",
            "101 characters",
        ),
        (
            pool("").replace("15", "10001"),
            "idle_instance_autotermination_minutes",
            "from 0 to 10000",
        ),
        (
            pool("").replace("15", "-1"),
            "idle_instance_autotermination_minutes",
            "from 0 to 10000",
        ),
        (
            pool("").replace("node_type_id = \"i3.xlarge\"", ""),
            "node_type_id",
            "instance_pool_fleet_attributes",
        ),
        (
            pool("min_idle_instances = -1"),
            "min_idle_instances",
            "at least 0",
        ),
        (
            pool("min_idle_instances = 1.5"),
            "min_idle_instances",
            "whole number",
        ),
        (pool("max_capacity = 1e30"), "max_capacity", "whole number"),
        (
            pool("min_idle_instances = 3\nmax_capacity = 2"),
            "min_idle_instances",
            "above max_capacity",
        ),
        (pool(tags), "custom_tags", "at most 45"),
        (
            pool("preloaded_spark_versions = [\"a\", \"b\"]"),
            "preloaded_spark_versions",
            "at most 1",
        ),
        (
            pool("preloaded_spark_versions = [null]"),
            "preloaded_spark_versions",
            "holds a null",
        ),
        (
            pool("aws_attributes { availability = \"SPOT_WITH_FALLBACK\" }"),
            "aws_attributes.availability",
            "SPOT, ON_DEMAND",
        ),
        (
            pool("aws_attributes { spot_bid_price_percent = 10001 }"),
            "spot_bid_price_percent",
            "10000",
        ),
        (
            pool("azure_attributes { availability = \"SPOT\" }"),
            "azure_attributes.availability",
            "SPOT_AZURE",
        ),
        (
            pool("azure_attributes { spot_bid_max_price = -2 }"),
            "spot_bid_max_price",
            "positive price",
        ),
        (
            pool("gcp_attributes { gcp_availability = \"SPOT\" }"),
            "gcp_availability",
            "PREEMPTIBLE_GCP",
        ),
        (
            pool("gcp_attributes { availability = \"SPOT\" }"),
            "gcp_attributes.availability",
            "PREEMPTIBLE_GCP",
        ),
        (
            pool(both_names),
            "gcp_attributes.availability",
            "exclude each other",
        ),
        (
            pool("aws_attributes {}\ngcp_attributes {}"),
            "gcp_attributes",
            "exclude each other",
        ),
        (
            pool("disk_spec {\ndisk_type { ebs_volume_type = \"gp3\" }\n}"),
            "ebs_volume_type",
            "GENERAL_PURPOSE_SSD",
        ),
        (
            pool("disk_spec {\ndisk_type { azure_disk_volume_type = \"ssd\" }\n}"),
            "azure_disk_volume_type",
            "PREMIUM_LRS",
        ),
        (
            pool(both_disks),
            "azure_disk_volume_type",
            "exclude each other",
        ),
    ];
    // Errors of form come at validation, and would hide those of the plan.
    let is_of_form = |(_, attribute, cause): &(String, &str, &str)| {
        ["whole number", "holds a null"].contains(cause)
            || (*attribute, *cause) == ("gcp_attributes.availability", "exclude each other")
    };
    let (of_form, of_rules): (Vec<_>, Vec<_>) = cases.into_iter().partition(is_of_form);
    for (cases, command) in [(of_form, "validate"), (of_rules, "plan")] {
        let numbered = cases.iter().enumerate().map(|(index, (config, ..))| {
            config.replacen("\"warm\" {", &format!("\"p{index}\" {{"), 1)
        });
        let config: String = numbered.collect();
        let errors = match command {
            "validate" => World::new().validate(&config).errors(),
            _ => World::new().plan_error(&config).errors(),
        };
        for (index, (_, attribute, cause)) in cases.iter().enumerate() {
            let about = errors.about(&address(&format!("p{index}")));
            about.only();
            about.expect(&[attribute, cause]);
        }
    }
}

#[test]
fn values_at_the_limits_and_unknown_ones_pass() {
    let at_limits = named(
        &"n".repeat(100),
        "custom_tags = { for n in range(45) : n => \"x\" }\nmin_idle_instances = 3\nmax_capacity = 0",
    );
    let unknown = bare(
        "unknown",
        "instance_pool_name = var.any\nnode_type_id = var.any\nidle_instance_autotermination_minutes = var.any
         min_idle_instances = 9\nmax_capacity = var.any\naws_attributes { availability = var.any }
         dynamic \"gcp_attributes\" {\nfor_each = var.any\ncontent {}\n}",
    );
    let validated = World::new().validate(&format!(
        "variable \"any\" {{}}\n{}{unknown}",
        at_limits.replace("15", "10000")
    ));
    assert!(validated.succeeded().warnings().is_empty());
}

#[test]
fn a_disk_size_outside_the_documented_range_only_warns() {
    let disk = |name, kind: &str, size| {
        named(
            name,
            &format!("disk_spec {{\ndisk_size = {size}\ndisk_type {{ {kind} }}\n}}"),
        )
    };
    let config = [
        disk("ssd", "ebs_volume_type = \"GENERAL_PURPOSE_SSD\"", 80),
        disk("hdd", "ebs_volume_type = \"THROUGHPUT_OPTIMIZED_HDD\"", 499),
        disk("azure", "azure_disk_volume_type = \"STANDARD_LRS\"", 1024),
        disk("fine", "ebs_volume_type = \"GENERAL_PURPOSE_SSD\"", 100),
    ];
    let warnings = World::new()
        .validate(&config.concat())
        .succeeded()
        .warnings();
    assert_eq!(warnings.len(), 3);
    for range in ["100 to 4096", "500 to 4096", "1 to 1023"] {
        warnings.expect(&["disk_spec.disk_size", range]);
    }
}

#[test]
fn a_config_cannot_choose_the_id() {
    let plan = World::new().plan_error(&pool("instance_pool_id = \"mine\""));
    plan.errors().expect(&["instance_pool_id", "import it"]);
}
