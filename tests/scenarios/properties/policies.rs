//! The plan's verdicts on a cluster, by table and against the sandbox's own enforcement.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use sparkfleet::model::Value;
use sparkfleet::model::json::from_state;
use sparkfleet::sandbox::Flavour;
use sparkfleet::sandbox::databricks::Databricks;

use super::driver::Driver;
use super::{TALLY, isolated};
use crate::trials::{self, Kind};

const RUNTIME: &str = "16.4.x-scala2.12";
const POOL: &str = "0101-120000-pool-000001";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Silent,
    Warns,
    Refuses,
}

/// A cluster under a new policy. A null in `settings` takes the usual value out.
fn governed(driver: &Driver, rules: &Json, settings: &Json) -> Value {
    let policy = json!({"definition": rules.to_string()});
    let mut cluster = driver
        .sandbox
        .databricks("policies/clusters/create", policy);
    let usual = json!({"spark_version": RUNTIME, "node_type_id": "i3.xlarge", "num_workers": 2, "no_wait": true});
    for members in [&usual, settings] {
        let members = members.as_object().unwrap().clone();
        cluster.as_object_mut().unwrap().extend(members);
    }
    from_state(driver.schema(), &cluster).unwrap()
}

/// With all that the plan says of the policy.
fn verdict(driver: &Driver, config: &Value) -> (Verdict, String) {
    match driver.plan(config) {
        Err(refusal) => (Verdict::Refuses, refusal),
        Ok(mut plan) => {
            plan.warnings.retain(|text| text.starts_with("The policy"));
            match plan.warnings.is_empty() {
                true => (Verdict::Silent, String::new()),
                false => (Verdict::Warns, plan.warnings.join("\n")),
            }
        }
    }
}

/// Each row has a rule's path, the rule, the cluster's settings, and the verdict.
fn table() -> Json {
    let fixed = |value: Json| json!({"type": "fixed", "value": value});
    let among = |values: Json| json!({"type": "allowlist", "values": values});
    let like = |pattern: &str| json!({"type": "regex", "pattern": pattern});
    let [forbidden, needed] = ["forbidden", "unlimited"].map(|kind| json!({"type": kind}));
    let optional = json!({"type": "allowlist", "values": ["a"], "isOptional": true});
    let defaulted = json!({"type": "unlimited", "defaultValue": "a"});
    let two_to_four = json!({"type": "range", "minValue": 2, "maxValue": 4});
    let tag = |value: &str| json!({"custom_tags": {"team": value}});
    let pooled = json!({"node_type_id": null, "instance_pool_id": POOL});
    let ranged = json!({"num_workers": null, "autoscale": {"min_workers": 1, "max_workers": 5}});
    let single = json!({"num_workers": null, "kind": "CLASSIC_PREVIEW", "is_single_node": true});
    let scripts = json!({"init_scripts": [{"volumes": {"destination": "/a"}}, {"file": {"destination": "/b"}}]});
    let logs = json!({"cluster_log_conf": {"dbfs": {"destination": "dbfs:/logs"}}});
    let rows = [
        json!([
            ["node_type_id", fixed(json!("m5.large")), {}, "Refuses"],
            ["node_type_id", fixed(json!("m5.large")), {"node_type_id": null}, "Silent"],
            ["node_type_id", among(json!(["m5.large"])), {"node_type_id": null}, "Refuses"],
            ["node_type_id", among(json!(["m5.large"])), pooled, "Warns"],
            ["node_type_id", forbidden, pooled, "Silent"],
            ["driver_node_type_id", among(json!(["i3.xlarge"])), {}, "Warns"],
            ["instance_pool_id", needed, {}, "Refuses"],
            ["instance_pool_id", forbidden, pooled, "Refuses"],
            ["cluster_type", fixed(json!("job")), {}, "Refuses"],
            ["cluster_type", among(json!(["job", "all-purpose"])), {}, "Silent"],
            ["dbus_per_hour", two_to_four, {}, "Warns"],
            ["no_such_path", forbidden, {}, "Warns"],
            ["node_type_id", {"type": "newer"}, {}, "Warns"],
            ["node_type_id", {"value": "i3.xlarge"}, {}, "Warns"],
        ]),
        json!([
            ["num_workers", two_to_four, {}, "Silent"],
            ["num_workers", two_to_four, {"num_workers": 4}, "Silent"],
            ["num_workers", two_to_four, {"num_workers": 5}, "Refuses"],
            ["num_workers", two_to_four, {"num_workers": null}, "Refuses"],
            ["num_workers", two_to_four, ranged, "Warns"],
            ["num_workers", fixed(json!("2.0")), {}, "Silent"],
            ["autoscale.max_workers", two_to_four, ranged, "Refuses"],
            ["autoscale.max_workers", two_to_four, {}, "Refuses"],
            ["autoscale.max_workers", fixed(json!(3)), {}, "Warns"],
            ["autotermination_minutes", {"type": "range", "maxValue": 30}, {}, "Refuses"],
            ["autotermination_minutes", {"type": "range", "maxValue": 30, "isOptional": true}, {}, "Warns"],
            ["autotermination_minutes", {"type": "range", "maxValue": 90}, {}, "Silent"],
            ["enable_elastic_disk", fixed(json!("true")), {"enable_elastic_disk": true}, "Silent"],
            ["enable_elastic_disk", fixed(json!(true)), {"enable_elastic_disk": false}, "Refuses"],
            ["enable_elastic_disk", forbidden, {"enable_elastic_disk": false}, "Warns"],
        ]),
        json!([
            ["custom_tags.team", needed, {}, "Refuses"],
            ["custom_tags.team", needed, pooled, "Warns"],
            ["custom_tags.team", fixed(json!("a")), {}, "Silent"],
            ["custom_tags.team", optional, {}, "Silent"],
            ["custom_tags.team", optional, tag("b"), "Refuses"],
            ["custom_tags.team", defaulted, {}, "Refuses"],
            ["custom_tags.team", defaulted, {"apply_policy_default_values": true}, "Silent"],
            ["custom_tags.team", {"type": "blacklist", "values": ["a"]}, tag("a"), "Refuses"],
            ["custom_tags.team", {"type": "blocklist", "values": ["a"]}, tag(" a"), "Silent"],
            ["custom_tags.team", {"type": "blocklist", "values": ["a"]}, {}, "Refuses"],
            ["custom_tags.team", {"type": "blocklist", "values": ["7"]}, tag("7.0"), "Warns"],
            ["custom_tags.team", like("a|ab"), tag("ab"), "Silent"],
            ["custom_tags.team", like("a|b"), tag("ab"), "Refuses"],
            ["custom_tags.team", like("(?!a).*"), tag("a"), "Warns"],
            ["custom_tags.team", like("\\<a\\>"), tag("<a>"), "Warns"],
            ["custom_tags.*", forbidden, tag("a"), "Warns"],
            ["spark_conf.a.b.c", fixed(json!(true)), {"spark_conf": {"a.b.c": "true"}}, "Silent"],
            ["spark_conf.a.b.c", forbidden, {"spark_conf": {"a.b.c": "true"}}, "Refuses"],
            ["spark_env_vars.A", needed, {}, "Refuses"],
            ["spark_conf.spark.master", needed, single, "Warns"],
            ["spark_conf.spark.master", forbidden, single, "Warns"],
        ]),
        json!([
            ["spark_version", fixed(json!("15.4.x-scala2.12")), {}, "Refuses"],
            ["spark_version", fixed(json!("16.4.x-photon-scala2.12")), {}, "Warns"],
            ["spark_version", like("16.4.x-aarch64-.*"), {}, "Warns"],
            ["spark_version", among(json!(["auto:latest-lts"])), {}, "Warns"],
            ["spark_version", among(json!(["auto:latest-lts", RUNTIME])), {}, "Silent"],
            ["spark_version", fixed(json!("auto:latest-lts")), {"spark_version": null}, "Silent"],
            ["spark_version", defaulted, {"spark_version": null}, "Refuses"],
            ["spark_version", like(".*-ml-.*"), {"kind": "CLASSIC_PREVIEW", "use_ml_runtime": true}, "Warns"],
            ["data_security_mode", among(json!(["SINGLE_USER"])), {}, "Refuses"],
            ["data_security_mode", among(json!(["SINGLE_USER"])), {"data_security_mode": "NONE"}, "Refuses"],
            ["data_security_mode", among(json!(["SINGLE_USER"])), {"data_security_mode": "DATA_SECURITY_MODE_DEDICATED"}, "Warns"],
            ["aws_attributes.first_on_demand", two_to_four, {}, "Warns"],
            ["aws_attributes.first_on_demand", two_to_four, {"aws_attributes": {"first_on_demand": 0}}, "Refuses"],
            ["azure_attributes.first_on_demand", fixed(json!(1)), {"aws_attributes": {}}, "Warns"],
        ]),
        json!([
            ["init_scripts.*.dbfs.destination", forbidden, scripts, "Silent"],
            ["init_scripts.*.file.destination", forbidden, scripts, "Refuses"],
            ["init_scripts.*.volumes.destination", like("/a"), scripts, "Warns"],
            ["init_scripts.*.volumes.destination", like("/a"), {}, "Silent"],
            ["init_scripts.1.file.destination", fixed(json!("/b")), scripts, "Silent"],
            ["init_scripts.0.volumes.destination", fixed(json!("/b")), scripts, "Refuses"],
            ["ssh_public_keys.*", forbidden, {"ssh_public_keys": ["key"]}, "Refuses"],
            ["cluster_log_conf.path", fixed(json!("dbfs:/logs")), logs, "Silent"],
            ["cluster_log_conf.path", fixed(json!("dbfs:/other")), logs, "Refuses"],
            ["cluster_log_conf.type", fixed(json!("S3")), logs, "Refuses"],
            ["cluster_log_conf.type", among(json!(["DBFS", "NONE"])), {}, "Silent"],
        ]),
    ];
    rows.iter()
        .flat_map(|rows| rows.as_array().unwrap().clone())
        .collect()
}

#[test]
fn each_kind_of_rule_gets_its_verdict() {
    isolated(|| {
        let driver = Driver::new(Kind::Cluster, Flavour::Aws);
        let mut wrong = Vec::new();
        for row in table().as_array().unwrap() {
            let path = row[0].as_str().unwrap();
            let config = governed(&driver, &json!({path: row[1]}), &row[2]);
            let (verdict, said) = verdict(&driver, &config);
            let names_rule = said.contains("policy") && said.contains(path);
            if row[3] != format!("{verdict:?}") || (verdict != Verdict::Silent && !names_rule) {
                wrong.push(format!("{row}: {verdict:?} {said}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    });
}

/// Each path with the values that a rule or a cluster may have there.
fn settings() -> Json {
    json!({
        "spark_version": [RUNTIME, "16.4.x-photon-scala2.12", "15.4.x-scala2.12", "auto:latest-lts"],
        "node_type_id": ["i3.xlarge", "m5.large"],
        "driver_node_type_id": ["i3.xlarge", "m5.large"],
        "instance_pool_id": [POOL, "0101-120000-pool-000002"],
        "num_workers": [0, 2, 8],
        "autoscale.min_workers": [1, 2],
        "autoscale.max_workers": [4, 8],
        "autotermination_minutes": [0, 30, 60, 120],
        "enable_elastic_disk": [true, false],
        "runtime_engine": ["STANDARD", "PHOTON"],
        "data_security_mode": ["SINGLE_USER", "DATA_SECURITY_MODE_DEDICATED", "USER_ISOLATION"],
        "aws_attributes.availability": ["SPOT", "SPOT_WITH_FALLBACK"],
        "aws_attributes.first_on_demand": [0, 1],
        "custom_tags.team": ["data", "Data", "7", "7.0"],
        "custom_tags.ResourceClass": ["SingleNode", "Serverless"],
        "spark_conf.spark.sql.ansi.enabled": ["true", "false"],
        "spark_env_vars.LEVEL": ["1", "debug"],
        "init_scripts.0.volumes.destination": ["/a", "/b"],
        "init_scripts.*.volumes.destination": ["/a", "/b"],
        "cluster_log_conf.path": ["dbfs:/a", "dbfs:/b"],
        "cluster_type": ["all-purpose", "job"],
    })
}

fn draw_rule(rng: &mut Rng, values: &[Json]) -> Json {
    let mut value = || {
        let value = rng.choice(values).unwrap();
        match value {
            Json::String(_) => value.clone(),
            _ if rng.bool() => json!(value.to_string()),
            _ => value.clone(),
        }
    };
    let (one, another, default) = (value(), value(), value());
    let pattern = one.to_string().trim_matches('"').to_owned() + ["", ".+"][rng.usize(..2)];
    let mut rule = match rng.usize(..7) {
        0 => return json!({"type": "fixed", "value": one}),
        1 => return json!({"type": "forbidden"}),
        2 => json!({"type": "allowlist", "values": [one, another]}),
        3 => json!({"type": "blocklist", "values": [one]}),
        4 => json!({"type": "regex", "pattern": pattern}),
        5 => json!({"type": "range", "minValue": rng.u8(..3), "maxValue": rng.u8(4..70)}),
        _ => json!({"type": "unlimited"}),
    };
    rule["isOptional"] = json!(rng.f32() < 0.3);
    if rng.bool() {
        rule["defaultValue"] = default;
    }
    rule
}

fn write(cluster: &mut Json, path: &str, value: Json) {
    match path.split_once('.') {
        None if path == "cluster_type" => {}
        None => cluster[path] = value,
        Some(("cluster_log_conf", _)) => {
            cluster["cluster_log_conf"] = json!({"dbfs": {"destination": value}});
        }
        Some(("init_scripts", _)) => {
            cluster["init_scripts"] = json!([{"volumes": {"destination": value}}]);
        }
        Some((outer, inner)) => cluster[outer][inner] = value,
    }
}

fn draw(rng: &mut Rng) -> [Json; 2] {
    let (mut rules, mut cluster) = (json!({}), json!({}));
    for (path, values) in settings().as_object().unwrap() {
        let values = values.as_array().unwrap();
        let is_ruled = rng.f32() < 0.08;
        if is_ruled {
            rules[path] = draw_rule(rng, values);
        }
        if rng.f32() < if is_ruled { 0.6 } else { 0.1 } {
            write(&mut cluster, path, rng.choice(values).unwrap().clone());
        } else if is_ruled && !path.contains('.') {
            write(&mut cluster, path, Json::Null);
        }
    }
    cluster["apply_policy_default_values"] = json!(rng.bool());
    if cluster["instance_pool_id"].is_string() {
        write(&mut cluster, "node_type_id", Json::Null);
        write(&mut cluster, "driver_node_type_id", Json::Null);
    }
    if cluster["autoscale"].is_null() && rng.f32() < 0.1 {
        cluster["kind"] = json!("CLASSIC_PREVIEW");
        cluster["is_single_node"] = json!(true);
        cluster["num_workers"] = Json::Null;
    }
    [rules, cluster]
}

#[test]
fn the_plan_never_refuses_what_the_sandbox_would_accept() {
    isolated(|| {
        let workspaces: Vec<u8> = (0..if trials::is_whole() { 8 } else { 1 }).collect();
        trials::run_all(&workspaces, 2, |seed| compare_in_one_workspace(*seed));
    });
}

/// Nor is the plan silent on what the sandbox refuses. Each claim meets the quirk that is hardest on it.
fn compare_in_one_workspace(seed: u8) {
    let mut driver = Driver::new(Kind::Cluster, Flavour::Aws);
    let mut rng = trials::rng(("policies", seed));
    let rounds = 250;
    let mut cases = Vec::new();
    for _ in 0..rounds {
        let [rules, cluster] = draw(&mut rng);
        let config = governed(&driver, &rules, &cluster);
        let (verdict, said) = verdict(&driver, &config);
        cases.push((verdict, config, format!("{rules}\n{cluster}\n{said}")));
    }

    driver.stop_checking_policies();
    let (mut refused, mut accepted, mut wrong) = (0, 0, Vec::new());
    for (verdict, config, story) in cases.iter().filter(|it| it.0 != Verdict::Warns) {
        driver.sandbox.with(|workspace: &mut Databricks, _| {
            workspace.quirks.checks_policy_before_filling = *verdict == Verdict::Silent;
        });
        match (verdict, driver.create_another(config)) {
            (Verdict::Refuses, Err(_)) => refused += 1,
            (Verdict::Refuses, Ok(())) => wrong.push(format!("refused: {story}")),
            (_, Ok(())) => accepted += 1,
            (_, Err(error)) if error.contains("Validation failed") => {
                wrong.push(format!("missed: {story}{error}"));
            }
            (_, Err(_)) => {}
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    println!("{TALLY}policies: of {rounds}, both refuse {refused} and both accept {accepted}");
    assert!(refused * 5 > rounds && accepted * 5 > rounds);
}
