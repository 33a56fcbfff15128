//! Expressions that read what a body does not write.

use super::*;

fn with_body(kind: &str, body: &str, users: &str) -> Scratch {
    let resource = format!("resource \"{kind}\" \"a\" {{\n{body}\n}}\n");
    let users = users.replace('@', &format!("{kind}.a"));
    project(&[("main.tf", &resource), ("users.tf", &users)])
}

fn dataproc(body: &str, users: &str) -> Scratch {
    with_body(
        "google_dataproc_cluster",
        &format!("region = \"r\"\n{body}"),
        users,
    )
}

fn output(value: &str) -> String {
    format!("output \"o\" {{\nvalue = {value}\n}}\n")
}

#[test]
fn a_block_is_added_however_it_is_read() {
    let values = [
        "@.cluster_config[0].master_config[0].instance_names",
        "@.cluster_config.0.master_config.0.instance_names",
        "@[*].cluster_config[*].master_config[*].instance_names",
        "@.*.cluster_config.0.master_config.0.instance_names",
        "@[\"key\"][\"cluster_config\"][0][\"master_config\"][0].instance_names",
        "try(one(one(@).cluster_config).master_config[0].instance_names, [])",
        "[for c in values(@) : c.cluster_config[0].master_config[0].instance_names]",
        "lookup(@.cluster_config[0], \"master_config\")[0].instance_names",
        "(true ? @ : null).cluster_config[0].master_config[0].instance_names",
        "{ c = @ }.c.cluster_config[0].master_config[0].instance_names",
        "\"%{for c in @.cluster_config}${c.master_config[0].machine_type}%{endfor}\"",
    ];
    let others = [
        "locals {\na = local.b.master_config[0].instance_names\nb = @.cluster_config[0]\n}\n",
        "resource \"x\" \"y\" {\nfor_each = @\nz = each.value.cluster_config[0].master_config\n}\n",
        "resource \"x\" \"y\" {\ndynamic \"d\" {\nfor_each = @.cluster_config\n\
         content { z = d.value.master_config }\n}\n}\n",
    ];
    for users in values
        .map(output)
        .into_iter()
        .chain(others.map(String::from))
    {
        let scratch = dataproc("", &users);
        write(&scratch, 0, &[]);
        assert_has(
            &scratch,
            "main.tf",
            "\"r\" cluster_config { master_config {} } }",
        );
    }

    let own = "provisioner \"local-exec\" {\ncommand = self.cluster_config[0].bucket\n}";
    let scratch = dataproc(own, "");
    write(&scratch, 0, &[]);
    assert_has(&scratch, "main.tf", "} cluster_config {} }");
}

#[test]
fn a_block_that_the_official_resource_leaves_empty_too_is_not_added() {
    for (body, read) in [
        (
            "cluster_config {}",
            "cluster_config[0].autoscaling_config[0].policy_uri",
        ),
        (
            "cluster_config {}",
            "virtual_cluster_config[0].staging_bucket",
        ),
        (
            "virtual_cluster_config {}",
            "cluster_config[0].master_config[0].instance_names",
        ),
    ] {
        let scratch = dataproc(body, &output(&format!("try(@.{read}, null)")));
        write(&scratch, 0, &[]);
        assert_has(&scratch, "main.tf", &format!("\"r\" {body} }} moved"));
    }
}

#[test]
fn a_dynamic_block_is_filled_and_reported_if_it_may_yield_nothing() {
    let read = output("@.cluster_config[0].master_config[0].instance_names");
    let body = |each| format!("dynamic \"cluster_config\" {{\nfor_each = {each}\ncontent {{}}\n}}");

    let sure = dataproc(&body("[1]"), &read);
    write(&sure, 0, &[]);
    let unsure = dataproc(&body("var.configs"), &read);
    write(&unsure, 1, &[])
        .says("users.tf:2")
        .says("dynamic block cluster_config yields nothing");

    for scratch in [sure, unsure] {
        assert_has(&scratch, "main.tf", "content { master_config {} }");
    }
}

#[test]
fn a_pool_gets_its_cloud_block_and_a_cluster_a_report() {
    let zone = output("@.aws_attributes[0].zone_id");
    let pool = with_body("databricks_instance_pool", "", &zone);
    write(&pool, 0, &[]);
    assert_has(&pool, "main.tf", "aws_attributes {}");

    let either = output("try(@.aws_attributes[0].zone_id, @.gcp_attributes[0].zone_id)");
    for (kind, body, users, says) in [
        (
            "databricks_instance_pool",
            "",
            &either,
            "no gcp_attributes block",
        ),
        ("databricks_cluster", "", &zone, "no aws_attributes block"),
        (
            "databricks_cluster",
            "aws_attributes {\n}",
            &zone,
            "so it is now null",
        ),
    ] {
        let scratch = with_body(kind, body, users);
        write(&scratch, 1, &[]).says("users.tf:2").says(says);
        assert!(!scratch.read("main.tf").contains("_attributes {}"));
    }
}

#[test]
fn an_unset_attribute_is_reported_where_null_is_not_an_empty_string() {
    for (body, value, status) in [
        ("", "\"in ${@.policy_id}\"", 1),
        ("", "@.policy_id == \"\"", 1),
        ("", "@.is_pinned ? 1 : 2", 1),
        ("policy_id = var.p", "\"in ${@.policy_id}\"", 0),
        (
            "",
            "\"${@.id} ${@.node_type_id} ${coalesce(@.policy_id, \"none\")}\"",
            0,
        ),
        ("", "[@.policy_id, @.policy_id == null]", 0),
    ] {
        let printed = write(
            &with_body("databricks_cluster", body, &output(value)),
            status,
            &[],
        );
        assert_eq!(
            printed.stdout.contains("users.tf:2: This reads"),
            status == 1,
            "{printed}"
        );
    }
}

#[test]
fn a_whole_resource_that_leaves_the_module_is_reported() {
    let key = "azure_attributes {\nlog_analytics_info {\nlog_analytics_primary_key = \"k\"\n}\n}";
    let whole = write(&with_body("databricks_cluster", key, &output("@")), 1, &[]);
    whole.says("users.tf:2: This passes on all of databricks_cluster.a");
    whole.says("`sensitive = true` to the output, since log_analytics_primary_key");

    let passing = dataproc("", &call("child", "clusters = [for c in @ : c]\n"));
    passing.write("child/main.tf", "");
    write(&passing, 1, &[]).says("users.tf:3: This passes on all of dataproc_cluster.a");

    let parts = call(
        "child",
        "for_each = @\nname = each.key\nid = each.value.id\ndepends_on = [@]\n",
    ) + &output("[length(@), { c = @, n = 1 }.n]");
    let harmless = dataproc("", &parts);
    harmless.write("child/main.tf", "");
    write(&harmless, 0, &[]);
}
