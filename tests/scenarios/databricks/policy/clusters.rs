//! What a plan says of the clusters under a policy. properties/policies.rs has each rule's verdict.

use sparkfleet::sandbox::databricks::TOKEN;

use super::*;

const ETL: &str = "databricks_cluster.etl";
const NODES: &str = "spark_version = \"16.4.x-scala2.12\"\nnode_type_id = \"i3.xlarge\"\n";

fn bare(name: &str, body: &str) -> String {
    format!(
        "resource \"databricks_cluster\" {name:?} {{\nprovider = sparkfleet\ncluster_name = {name:?}\n{body}\n}}\n"
    )
}

/// A cluster under the resource `small`.
fn governed(name: &str, body: &str) -> String {
    bare(name, &format!("{NODES}policy_id = {SMALL}.id\n{body}"))
}

/// The line that puts a cluster under a policy from outside Terraform.
fn outside(world: &World, rules: Value) -> String {
    let id = create(
        world,
        json!({"name": "small", "definition": rules.to_string()}),
    );
    format!("policy_id = {id:?}\n")
}

fn set_check(world: &World, mode: &str) {
    let host = world.sandbox.url();
    world.set_provider(&format!(
        "databricks {{\nhost = {host:?}\ntoken = {TOKEN:?}\nrate_limit = 10000\npolicy_check = {mode:?}\n}}"
    ));
}

#[test]
fn each_violation_is_refused_at_its_attribute_unless_policy_check_says_otherwise() {
    let world = workspace();
    let rules = json!({
        "node_type_id": {"type": "allowlist", "values": ["m5.large", "c5.xlarge"]},
        "autotermination_minutes": {"type": "range", "minValue": 15, "maxValue": 90},
        "spark_conf.spark.speculation": {"type": "forbidden"},
        "custom_tags.team": {"type": "unlimited"},
    });
    let body = "autotermination_minutes = 10\nspark_conf = { \"spark.speculation\" = \"true\" }";
    let config = bare("etl", &(outside(&world, rules) + NODES + body));

    let errors = world.plan_error(&config).errors();
    assert_eq!(errors.len(), 4, "{errors:#?}");
    for (phrases, line) in [
        (
            ["node_type_id", "\"m5.large\", \"c5.xlarge\""],
            "node_type_id",
        ),
        (
            ["autotermination_minutes", "at least 15 and at most 90"],
            "autotermination_minutes",
        ),
        (["spark_conf.spark.speculation", "forbids"], "spark_conf"),
        (["custom_tags.team", "needs one"], "resource"),
    ] {
        let error = errors.expect(&phrases);
        assert!(
            error.mentions("policy \"small\"") && error.code.starts_with(line),
            "{error:?}"
        );
    }

    set_check(&world, "warn");
    assert_eq!(world.plan(&config).warnings().len(), 4);
    set_check(&world, "off");
    let apply = world.apply_error(&config);
    assert_quiet(&apply);
    apply.errors().expect(&[
        "Validation failed for node_type_id",
        "; Validation failed for custom_tags, team must be present",
    ]);
    set_check(&world, "lenient");
    world
        .plan_error(&config)
        .errors()
        .expect(&["policy_check", "\"lenient\""]);
}

#[test]
fn a_cluster_is_judged_by_the_rules_that_the_same_plan_gives_its_policy() {
    let world = workspace();
    let idle = |most: u32| json!({"autotermination_minutes": {"type": "range", "maxValue": most}});
    let etl = |minutes: u32| governed("etl", &format!("autotermination_minutes = {minutes}"));

    // A new policy has no id until the apply, which checks again before it sends the cluster.
    let apply = world.apply_error(&(small(idle(20)) + &etl(30)));
    apply
        .errors()
        .expect(&["policy \"small\" refuses autotermination_minutes"]);
    assert_eq!(apply.write_operations(), [CREATE]);

    world.apply(&(small(idle(30)) + &etl(30)));
    let loosened = world.plan(&(small(idle(90)) + &etl(90)));
    assert!(loosened.warnings().only().mentions("restart"));
    assert_eq!(loosened.apply().write_operations(), [EDIT, "clusters/edit"]);

    for tightened in [small(idle(40)), policy("small", &overriding(idle(40)))] {
        let plan = world.plan_error(&(tightened + &etl(50)));
        plan.errors().about(ETL).expect(&["at most 40"]);
    }

    // Rules that are unknown at plan refuse nothing there.
    let later = "resource \"terraform_data\" \"most\" { input = 120 }\n".to_owned()
        + &small(idle(777)).replace("777", "terraform_data.most.output");
    world.apply(&(later + &etl(120)));
}

#[test]
fn tightening_names_the_clusters_and_stops_only_their_edits() {
    let world = workspace();
    let clusters = |body: &str| governed("etl", body) + &governed("tiny", "num_workers = 1");
    world.apply(&(small(at_most(8)) + &clusters("num_workers = 6")));
    let theirs = json!({
        "cluster_name": "theirs", "spark_version": "16.4.x-scala2.12", "node_type_id": "i3.xlarge",
        "num_workers": 7, "policy_id": world.state().id(SMALL),
    });
    world.sandbox.databricks("clusters/create", theirs);
    let config = |body: &str| small(at_most(4)) + &clusters(body);

    let plan = world.plan(&config("num_workers = 6"));
    let warnings = plan.warnings().about(SMALL);
    let warning = warnings.expect(&["no longer comply", "\"etl\"", "\"theirs\"", "num_workers"]);
    assert!(!warning.mentions("tiny"));
    assert_eq!(plan.apply().write_operations(), [EDIT]);

    for sends_no_edit in [
        "num_workers = 6",
        "num_workers = 7",
        "num_workers = 6\nis_pinned = true\nlibrary { jar = \"a.jar\" }",
    ] {
        let warnings = world.plan(&config(sends_no_edit)).warnings();
        assert!(
            warnings
                .only()
                .mentions("policy \"small\" refuses num_workers")
        );
    }
    let edited = config("num_workers = 6\nruntime_engine = \"PHOTON\"");
    world.plan_error(&edited).errors().expect(&["at most 4"]);

    // A stopped cluster is resized by an edit.
    let id = json!({"cluster_id": world.state().id(ETL)});
    world.sandbox.databricks("clusters/delete", id);
    world
        .plan_error(&config("num_workers = 7"))
        .errors()
        .expect(&["at most 4"]);

    world.write("main.tf", config("num_workers = 6"));
    world.destroy();
}

#[test]
fn a_value_that_was_unknown_is_refused_before_its_request() {
    let world = workspace();
    let rules = json!({"custom_tags.team": {"type": "fixed", "value": "data"}});
    let etl = |tags: &str| {
        "resource \"terraform_data\" \"team\" { input = \"ml\" }\n".to_owned()
            + &governed("etl", &format!("custom_tags = {{ {tags} }}"))
    };
    world.apply(&(small(rules.clone()) + &governed("etl", "")));

    let beside = etl("team = \"ml\", other = terraform_data.team.output");
    world.plan_error(&(small(rules.clone()) + &beside));

    let plan = world.plan(&(small(rules) + &etl("team = terraform_data.team.output")));
    let apply = plan.try_apply().failed();
    apply.errors().expect(&["policy", "custom_tags.team"]);
    assert_eq!(apply.write_operations(), [""; 0]);
}

#[test]
fn many_clusters_cost_one_read_of_their_policy() {
    let world = workspace();
    let policy = small(at_most(4));
    world.apply(&policy);
    let config = policy + &governed("etl", "count = 12");

    let plan = world.plan(&config);
    assert_eq!(plan.bodies(GET).len(), 1);
    assert_eq!(plan.try_apply().succeeded().bodies(GET).len(), 1);
    assert_eq!(world.plan(&config).bodies(GET).len(), 1);
}

#[test]
fn a_policy_that_cannot_be_read_only_warns() {
    let world = workspace();
    let body = outside(&world, at_most(4)) + NODES;
    deny(&world, GET);
    let apply = world.apply(&bare("etl", &body));
    apply
        .warnings()
        .expect(&["against its policy", "Not for you"]);

    world.sandbox.clear_faults();
    let id = json!({"policy_id": world.state().attributes(ETL)["policy_id"]});
    world.sandbox.databricks("policies/clusters/delete", id);
    let plan = world.plan(&bare("etl", &body));
    plan.assert_empty();
    assert!(
        plan.warnings()
            .only()
            .mentions("Can't find a cluster policy")
    );
}

#[test]
fn what_the_policy_gives_is_left_out_of_the_config_and_the_request() {
    let world = workspace();
    let line = outside(
        &world,
        json!({
            "spark_version": {"type": "fixed", "value": "auto:latest-lts"},
            "node_type_id": {"type": "fixed", "value": "m5.large"},
            "num_workers": {"type": "fixed", "value": 3},
            "autotermination_minutes": {"type": "fixed", "value": 30},
        }),
    );
    let config = bare("etl", &line);

    let apply = world.apply(&config);
    assert_quiet(&apply);
    let sent = apply.body("clusters/create");
    let names: Vec<_> = sent.as_object().unwrap().keys().collect();
    assert_eq!(names, ["cluster_name", "policy_id", "idempotency_token"]);
    let state = world.state().attributes(ETL);
    assert_eq!(state["spark_version"], "16.4.x-scala2.12");

    // The alias may have moved on, and the plan of an edit shows that.
    let plan = world.plan(&bare("etl", &(line + "runtime_engine = \"PHOTON\"")));
    assert_eq!(plan.unknown(ETL)["spark_version"], true);
    assert_eq!(
        plan.apply().body("clusters/edit").get("spark_version"),
        None
    );

    let unruled = world.plan_error(&bare("etl", "node_type_id = \"m5.large\""));
    unruled
        .errors()
        .expect(&["spark_version", "needs a runtime"]);
}

#[test]
fn a_size_that_is_handed_to_the_policy_is_no_resize_to_zero() {
    let world = workspace();
    world.apply(&(small(at_most(4)) + &governed("etl", "num_workers = 2")));
    let fixed = small(json!({"num_workers": {"type": "fixed", "value": 3}}));

    let apply = world.apply(&(fixed + &governed("etl", "")));

    assert_eq!(apply.body("clusters/edit").get("num_workers"), None);
}

#[test]
fn library_blocks_beside_the_policys_own_are_warned_of() {
    let world = workspace();
    let policy = policy("small", "libraries { jar = \"a.jar\" }");
    world.apply(&policy);
    let plan = world.plan(&(policy + &governed("etl", "library { jar = \"b.jar\" }")));
    assert!(plan.warnings().only().mentions("libraries of its own"));
}
