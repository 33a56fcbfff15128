//! What is refused or doubted at plan.

use super::*;

fn master(more: &str) -> String {
    format!("{MASTER_GROUP}{more}")
}

fn network(more: &str) -> String {
    master(&block(
        "ec2_attributes",
        &format!("instance_profile = \"nodes\"\n{more}"),
    ))
}

fn masters(count: u32) -> String {
    block(
        "master_instance_group",
        &format!("instance_type = \"m5.xlarge\"\ninstance_count = {count}"),
    )
}

/// Each case is a whole resource, and the words that its diagnostic must have.
fn config_of(cases: &[(String, &str)]) -> String {
    let renamed = |(index, (resource, _)): (usize, &(String, &str))| {
        resource.replacen("\"etl\"", &format!("\"c{index}\""), 1)
    };
    cases.iter().enumerate().map(renamed).collect()
}

#[test]
fn what_emr_is_sure_to_refuse_is_refused_at_plan() {
    let on = |release: &str, body: &str| cluster(body).replace("emr-7.5.0", release);
    let top = |more: &str| cluster(&master(more));
    let core = |more: &str| cluster(&groups(2, more));
    let three_in_a_fleet = fleets(4, "").replacen("= 1", "= 3", 1);
    let script = block("bootstrap_action", "name = \"s\"\npath = \"s3://b/s\"");
    let kerberos = |more: &str| {
        top(&block(
            "kerberos_attributes",
            &format!("realm = \"R\"\n{more}"),
        ))
    };
    let cases = [
        (
            cluster(&fleets(1, "").replace(MASTER_FLEET, MASTER_GROUP)),
            "Use one kind",
        ),
        (
            cluster(
                &(fleets(1, &instance_type("r5.xlarge", "custom_ami_id = \"a\""))
                    + "custom_ami_id = \"b\""),
            ),
            "A type's image",
        ),
        (cluster(""), "needs a master"),
        (cluster(&masters(2)), "Write 1 or 3"),
        (
            cluster(&MASTER_FLEET.replace("= 1", "= 2")),
            "three for high availability",
        ),
        (cluster(&masters(3)), "Three masters need core nodes"),
        (cluster(&groups(0, "")), "instance_count"),
        (cluster(&fleets(0, "")), "cannot be empty"),
        (
            cluster(
                &MASTER_FLEET
                    .replace("{ i", "{\nweighted_capacity = 2\ni")
                    .replace("\" }", "\"\n}"),
            ),
            "weighs 1",
        ),
        (
            cluster("master_instance_fleet { target_spot_capacity = 1 }"),
            "needs instance types",
        ),
        (
            cluster(&fleets(
                1,
                &instance_type("m5.xlarge", "weighted_capacity = 2"),
            )),
            "listed twice",
        ),
        (
            cluster(&network("subnet_id = \"a\"\nsubnet_ids = [\"a\"]")),
            "exclude each other",
        ),
        (
            cluster(&network("subnet_ids = [\"a\", \"b\"]")),
            "Only a cluster of fleets",
        ),
        (
            cluster(&network("emr_managed_slave_security_group = \"sg-1\"")),
            "Set both",
        ),
        (core(&policy(5)), "needs autoscaling_role"),
        (core("autoscaling_policy = \"{}\""), "not a policy"),
        (core("bid_price = \"cheap\""), "not a decimal"),
        (core("bid_price = \"0.0\""), "above 0"),
        (
            core(&block(
                "ebs_config",
                "type = \"gp2\"\nsize = 50\nthroughput = 200",
            )),
            "Only gp3",
        ),
        (top(&script.repeat(17)), "at most 16"),
        (top(&step("s").repeat(257)), "at most 256"),
        (
            top("configurations = \"[]\"\nconfigurations_json = \"[]\""),
            "exclude each other",
        ),
        (top("configurations = \"settings.yaml\""), "not JSON"),
        (top("configurations_json = \"{}\""), "no list"),
        (
            top("configurations_json = jsonencode([{ Properties = { a = 1 } }])"),
            "a is no string",
        ),
        (top("additional_info = \"{\""), "not JSON"),
        (
            top("auto_termination_policy { idle_timeout = 59 }"),
            "from 60 to 604800",
        ),
        (top("step_concurrency_level = 257"), "from 1 to 256"),
        (on("7.5.0", MASTER_GROUP), "starts with emr-"),
        (
            on(
                "emr-6.0.0",
                &master("auto_termination_policy { idle_timeout = 60 }"),
            ),
            "5.30.0 or 6.1.0",
        ),
        (
            on("emr-5.29.0", &master("auto_termination_policy {}")),
            "5.30.0 or 6.1.0",
        ),
        (
            on("emr-5.27.0", &master("step_concurrency_level = 2")),
            "5.28.0",
        ),
        (
            on("emr-6.14.0", &master("ebs_root_volume_iops = 3000")),
            "6.15.0",
        ),
        (
            on("emr-6.5.0", &master("os_release_label = \"2.0\"")),
            "5.36.0 or 6.6.0",
        ),
        (
            on(
                "emr-5.22.0",
                &groups(4, "").replace(MASTER_GROUP, &masters(3)),
            ),
            "5.23.0",
        ),
        (on("emr-6.8.0", &three_in_a_fleet), "5.36.1 or 6.8.1"),
        (on("emr-6.10.0", &three_in_a_fleet), "first patch"),
        (
            cluster(MASTER_GROUP).replace("name = \"etl\"", "name = \"a|b\""),
            "in a name",
        ),
        (top("tags = { \"\" = \"x\" }"), "1 to 128"),
        (
            top(&format!("tags = {{ {} = \"x\" }}", "k".repeat(129))),
            "1 to 128",
        ),
        (top("tags = { \"aws:owner\" = \"x\" }"), "AWS's own"),
        (
            top(&format!("tags = {{ k = \"{}\" }}", "v".repeat(257))),
            "at most 256",
        ),
        (kerberos(""), "Kerberos needs it"),
        (
            kerberos("kdc_admin_password = \"aaaa1\"\nkdc_admin_password_wo = \"bbbb1\""),
            "exclude each other",
        ),
    ];
    let plan = World::new().plan_error(&config_of(&cases));
    for (index, (_, words)) in cases.iter().enumerate() {
        plan.errors()
            .about(&format!("emr_cluster.c{index}"))
            .expect(&[words]);
    }
}

#[test]
fn a_step_or_a_placement_that_lacks_a_member_is_malformed() {
    let body = master("step {\nhadoop_jar_step {}\n}\nplacement_group_config {}");
    let errors = World::new().validate(&cluster(&body)).errors();
    for member in [
        "step.name",
        "step.hadoop_jar_step.jar",
        "placement_group_config.instance_role",
    ] {
        errors.expect(&[member, "required"]);
    }
}

#[test]
fn a_doubtful_value_earns_a_warning_and_a_label_that_is_not_understood_counts_as_new() {
    let top = |more: &str| cluster(&master(more));
    let cases = [
        (top("ebs_root_volume_size = 200"), "10 to 100 GiB"),
        (cluster(&groups(2, "bid_price = \"0.1234\"")), "3 decimals"),
        (
            top("scale_down_behavior = \"TERMINATE_AT_INSTANCE_HOUR\""),
            "5.10.0",
        ),
        (
            top("placement_group_config { instance_role = \"CORE\" }"),
            "only the SPREAD placement",
        ),
        (top("visible_to_all_users = false"), "withdrawn"),
        (
            top("configurations_json = jsonencode([{ Propertes = {} }])"),
            "Propertes",
        ),
        (
            top("tags_all = { a = \"b\" }\nebs_root_volume_iops = 3000")
                .replace("emr-7.5.0", "emr-spark-8.0.0"),
            "not sent",
        ),
    ];
    let world = World::new();
    let plan = world.plan(&config_of(&cases));
    for (index, (_, words)) in cases.iter().enumerate() {
        plan.warnings()
            .about(&format!("emr_cluster.c{index}"))
            .expect(&[words]);
    }
}
