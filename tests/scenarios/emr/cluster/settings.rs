//! Application settings change by reconfiguration, and their secrets read back masked.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use sparkfleet::sandbox::Moment;

use super::*;

const PASSWORD: &str = "javax.jdo.option.ConnectionPassword";

fn list(password: &str, spark: Value) -> Value {
    json!([
        {"Classification": "hive-site", "Properties": {PASSWORD: password}},
        {"Classification": "spark-defaults", "Properties": spark},
    ])
}

fn inline(password: &str, spark: Value) -> String {
    format!(
        "configurations_json = jsonencode({})\n",
        list(password, spark)
    )
}

fn only(classification: &str, properties: Value) -> Value {
    json!([{"Classification": classification, "Properties": properties}])
}

/// The override that each of the two groups was sent.
#[track_caller]
fn sent_to_groups(apply: &Step) -> Value {
    let mut sent = apply.body(MODIFY_GROUPS)["InstanceGroups"].take();
    assert_eq!(sent[0]["Configurations"], sent[1]["Configurations"]);
    sent[0]["Configurations"].take()
}

#[test]
fn groups_get_what_differs_from_the_launch_and_only_a_removal_replaces() {
    let world = World::new();
    let config = |password, spark| cluster(&(groups(2, "") + &inline(password, spark)));
    world.apply(&config("one", json!({"a": "1"})));

    let edited = world.apply(&config("one", json!({"a": "2", "b": "1"})));
    edited
        .warnings()
        .expect(&["will restart", "configurations_json", "Task nodes keep"]);
    assert_eq!(
        sent_to_groups(&edited),
        only("spark-defaults", json!({"a": "2", "b": "1"}))
    );
    assert_eq!(world.state().attributes(CLUSTER)["disruption"], "restart");

    let rotated = world.apply(&config("two", json!({"a": "1"})));
    assert_eq!(
        sent_to_groups(&rotated),
        only("hive-site", json!({PASSWORD: "two"}))
    );

    // The override that holds the secret is replaced, so the secret goes again.
    let again = world.apply(&config("two", json!({"a": "3"})));
    assert_eq!(sent_to_groups(&again), list("two", json!({"a": "3"})));

    let removal = world.plan(&config("two", json!({})));
    assert_eq!(removal.action(CLUSTER), Action::Replace);
    removal
        .warnings()
        .expect(&["a in spark-defaults", "HDFS is lost"]);

    control(&world, |controls| controls.fail_reconfigurations = true);
    let failed = world.apply_error(&config("three", json!({"a": "3"})));
    failed
        .errors()
        .expect(&["rolled them back", "was reverted"]);
    assert_eq!(
        world
            .plan(&config("three", json!({"a": "3"})))
            .action(CLUSTER),
        Action::Update
    );
}

#[test]
fn an_override_made_by_hand_is_drift_and_is_cleared() {
    let (world, config) = (World::new(), cluster(&groups(2, "")));
    world.apply(&config);
    let state = world.state().attributes(CLUSTER);
    let change = json!({"InstanceGroupId": state["core_instance_group"][0]["id"], "Configurations": only("yarn-site", json!({"a": "1"}))});
    call(
        &world,
        MODIFY_GROUPS,
        json!({"ClusterId": state["id"], "InstanceGroups": [change]}),
    );
    for _ in 0..3 {
        call(
            &world,
            "ListInstanceGroups",
            json!({"ClusterId": state["id"]}),
        );
    }
    let cleared = json!([{"InstanceGroupId": change["InstanceGroupId"], "Configurations": []}]);
    assert_eq!(
        world.apply(&config).body(MODIFY_GROUPS)["InstanceGroups"],
        cleared
    );
}

#[test]
fn each_type_of_a_fleet_gets_the_override_with_its_own_settings_on_top() {
    let world = World::new();
    let own = block(
        "configurations",
        "classification = \"spark-defaults\"\nproperties = { b = \"own\" }",
    );
    let config = |types: &str, spark| cluster(&(fleets(2, types) + &inline("one", spark)));
    let r5 = instance_type("r5.xlarge", &own);
    world.apply(&config(&r5, json!({"a": "1"})));
    let settings = |sent: &Value, name: &str| {
        let mut types = sent["InstanceFleet"]["InstanceTypeConfigs"]
            .as_array()
            .unwrap()
            .iter();
        types.find(|it| it["InstanceType"] == name).unwrap()["Configurations"].clone()
    };

    let spark = json!({"a": "2", "b": "all"});
    let sent = world.apply(&config(&r5, spark.clone())).bodies(MODIFY);
    let shared = only("spark-defaults", spark.clone());
    assert_eq!(settings(&sent[0], "m5.xlarge"), shared);
    assert_eq!(settings(&sent[1], "m5.xlarge"), shared);
    assert_eq!(
        settings(&sent[1], "r5.xlarge"),
        only("spark-defaults", json!({"a": "2", "b": "own"}))
    );

    let with_c5 = config(&(r5 + &instance_type("c5.xlarge", "")), spark);
    let added = world.apply(&with_c5);
    assert!(added.warnings().is_empty(), "{added}");
    assert_eq!(settings(&added.body(MODIFY), "c5.xlarge"), shared);
    assert_eq!(settings(&added.body(MODIFY), "r5.xlarge"), Value::Null);

    // A read cannot tell whose each property is, and the plan sees that it makes no difference.
    let id = world.state().id(CLUSTER);
    world.forget_state();
    assert!(
        world
            .apply(&(import_block(CLUSTER, &id) + &with_c5))
            .writes()
            .is_empty()
    );
}

#[test]
fn a_mask_is_never_sent() {
    let world = World::new();
    let config = |password, spark| cluster(&(groups(2, "") + &inline(password, spark)));
    world.apply(&config("one", json!({"a": "1"})));
    world.apply(&config("two", json!({"a": "1"})));
    let id = world.state().id(CLUSTER);
    world.forget_state();
    let masked = |spark| config("********", spark);
    world
        .plan_error(&masked(json!({"a": "1"})))
        .errors()
        .expect(&[PASSWORD, "real value"]);

    world.apply(&(import_block(CLUSTER, &id) + &masked(json!({"a": "1"}))));
    let edited = world.apply_error(&masked(json!({"a": "2"})));
    edited.errors().expect(&[PASSWORD, "real value"]);
    assert!(edited.writes().is_empty());
}

#[test]
fn a_secret_in_a_task_fleets_settings_is_no_diff_either() {
    let world = World::new();
    let config = |password: &str| {
        let own = format!(
            "classification = \"hive-site\"\nproperties = {{ \"{PASSWORD}\" = \"{password}\" }}"
        );
        let types = instance_type("m5.xlarge", &block("configurations", &own));
        super::super::fleet(&format!("target_spot_capacity = 1\n{types}"))
    };
    world.apply(&config("one"));
    assert!(
        world
            .apply(&config("two"))
            .body(MODIFY)
            .to_string()
            .contains("two")
    );
}

#[test]
fn a_password_that_is_unknown_at_plan_does_not_replace_the_cluster() {
    let world = World::new();
    let config = |password: &str| {
        let settings = inline("${terraform_data.password.output}", json!({}));
        format!("resource \"terraform_data\" \"password\" {{ input = \"{password}\" }}\n")
            + &cluster(&(groups(2, "") + &settings))
    };
    world.apply(&config("one"));
    let apply = world.apply(&config("two"));
    apply
        .warnings()
        .expect(&["may restart", "the apply stops before"]);
    assert_eq!(apply.write_operations(), [MODIFY_GROUPS]);
}

#[test]
fn settings_in_a_file_or_at_a_url_are_compared_by_meaning() {
    let world = World::new();
    let from = |source: &str| cluster(&format!("{}configurations = \"{source}\"", groups(2, "")));
    let missing = world.apply_error(&from("first.json"));
    missing.errors().expect(&["first.json", "cannot be read"]);
    assert!(missing.writes().is_empty());

    let settings = |value: &str| list("from-file", json!({"a": value}));
    world.write("first.json", settings("1").to_string());
    assert_eq!(
        world.apply(&from("first.json")).body(RUN)["Configurations"],
        settings("1")
    );

    // As an editor on Windows might save it.
    world.remove("first.json");
    let saved = format!("\u{feff}{:#}", settings("1")).replace('\n', "\r\n");
    world.write(
        "second.json",
        saved.replace("Classification", "classification"),
    );
    assert!(world.apply(&from("second.json")).writes().is_empty());

    world.write("second.json", settings("2").to_string());
    assert_eq!(
        world.apply(&from("second.json")).write_operations(),
        [MODIFY_GROUPS]
    );
    assert!(!world.read("terraform.tfstate").contains("from-file"));

    let (url, request) = serve_once(settings("3"));
    let fetched = world.apply(&from(&url));
    fetched.warnings().expect(&["may restart"]);
    assert_eq!(sent_to_groups(&fetched), settings("3"));
    assert!(!request.join().unwrap().contains("authorization"));
}

/// A URL on loopback that answers one request, and the head of that request in lower case.
fn serve_once(body: Value) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/settings", listener.local_addr().unwrap());
    let serve = move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: String = lines.take_while(|line| !line.is_empty()).collect();
        let length = body.to_string().len();
        write!(
            stream,
            "HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\n{body}"
        )
        .unwrap();
        head.to_lowercase()
    };
    (url, thread::spawn(serve))
}

#[test]
fn a_release_that_cannot_reconfigure_is_replaced() {
    let world = World::new();
    let config = |value: &str| {
        cluster(&(groups(2, "") + &inline("one", json!({"a": value})))).replace("7.5.0", "5.20.0")
    };
    world.apply(&config("1"));
    world
        .plan(&config("2"))
        .warnings()
        .expect(&["will replace", "from release 5.21.0"]);
}

#[test]
fn a_reconfiguration_without_a_reply_is_repeated_only_if_it_did_nothing() {
    let world = World::new();
    let config = |password| cluster(&(groups(2, "") + &inline(password, json!({}))));
    world.try_apply(&config("one")).succeeded();
    for (password, fault, sends) in [
        ("two", Fault::LostReply, 1),
        ("three", Fault::Unavailable, 2),
    ] {
        world.sandbox.inject(When::operation(MODIFY_GROUPS), fault);
        let apply = world.apply(&config(password));
        assert_eq!(apply.bodies(MODIFY_GROUPS).len(), sends, "{apply}");
    }
    let input = json!({"ClusterId": world.state().id(CLUSTER)});
    let core = call(&world, "ListInstanceGroups", input)["InstanceGroups"][0].take();
    assert_eq!(core["LastSuccessfullyAppliedConfigurationsVersion"], 2);
}

#[test]
fn a_password_that_a_failed_update_sent_can_be_put_back() {
    for (nodes, modify) in [(groups(2, ""), MODIFY_GROUPS), (fleets(2, ""), MODIFY)] {
        let world = World::new();
        let config =
            |password, more: &str| cluster(&(nodes.clone() + &inline(password, json!({})) + more));
        let refuse = |operation| {
            let denied = refusal("AccessDeniedException", "Not now");
            world.sandbox.inject(When::operation(operation), denied);
        };
        world.try_apply(&config("first", "")).succeeded();
        refuse("AddJobFlowSteps");
        world.apply_error(&config("second", &step("a")));
        let reverted = world.apply(&config("first", ""));
        reverted.warnings().expect(&["will restart"]);
        let sent = json!(reverted.bodies(modify)).to_string();
        assert_eq!(sent.matches("\"first\"").count(), 2, "{sent}");

        // One that EMR refused has reached no node.
        refuse(modify);
        world.apply_error(&config("third", ""));
        world.plan(&config("first", "")).assert_empty();
    }
}

#[test]
fn a_password_that_an_interrupted_update_sent_can_be_put_back() {
    let of_task_nodes = |password: &str| {
        let own = format!(
            "classification = \"hive-site\"\nproperties = {{ \"{PASSWORD}\" = \"{password}\" }}"
        );
        let types = instance_type("m5.xlarge", &block("configurations", &own));
        super::super::fleet(&format!("target_spot_capacity = 1\n{types}"))
    };
    let of_groups = |password: &str| cluster(&(groups(2, "") + &inline(password, json!({}))));
    for (modify, [first, second]) in [
        (MODIFY_GROUPS, ["first", "second"].map(of_groups)),
        (MODIFY, ["first", "second"].map(of_task_nodes)),
    ] {
        let world = World::new();
        world.try_apply(&first).succeeded();
        let gate = world
            .sandbox
            .hold(When::operation(modify), Moment::AfterWork);
        world.start_apply(&second).interrupt_at(gate).failed();
        let sent = world.apply(&first).body(modify).to_string();
        assert!(sent.contains("\"first\""), "{sent}");
    }
}

#[test]
fn an_imported_groups_own_settings_are_named_and_kept() {
    let world = World::new();
    let config = |spark| {
        let settings = only("spark-defaults", spark);
        cluster(&format!(
            "{}configurations_json = jsonencode({settings})",
            groups(2, "")
        ))
    };
    let own = only("spark-defaults", json!({"own": "core"}));
    let group = |role: &str, count: u32| json!({"InstanceRole": role, "InstanceType": "m5.xlarge", "InstanceCount": count});
    let mut core = group("CORE", 2);
    core["Configurations"] = own;
    let launch = json!({
        "Name": "etl", "ReleaseLabel": "emr-7.5.0", "ServiceRole": "EMR_DefaultRole",
        "Configurations": only("spark-defaults", json!({"a": "1"})),
        "Instances": {
            "KeepJobFlowAliveWhenNoSteps": true, "UnhealthyNodeReplacement": false,
            "InstanceGroups": [group("MASTER", 1), core],
        },
    });
    let id = call(&world, RUN, launch)["JobFlowId"].take();
    let import = import_block(CLUSTER, id.as_str().unwrap());
    let imported = world.apply(&(import + &config(json!({"a": "1"}))));
    imported
        .warnings()
        .expect(&["InstanceGroups.Configurations"]);
    assert!(imported.writes().is_empty(), "{imported}");

    let edited = world.apply(&config(json!({"a": "2"})));
    let sent = edited.body(MODIFY_GROUPS)["InstanceGroups"].take();
    assert_eq!(
        sent[0]["Configurations"],
        only("spark-defaults", json!({"a": "2"}))
    );
    assert_eq!(
        sent[1]["Configurations"],
        only("spark-defaults", json!({"a": "2", "own": "core"}))
    );

    let spark = json!({"a": "2", "own": "all"});
    let written = world.apply(&config(spark.clone()));
    assert_eq!(sent_to_groups(&written), only("spark-defaults", spark));
}

#[test]
fn unknown_settings_that_drop_a_launch_property_stop_the_apply_and_say_why() {
    let world = World::new();
    let config = |spark| {
        let input = format!("input = jsonencode({})", only("spark-defaults", spark));
        block("resource \"terraform_data\" \"settings\"", &input)
            + &cluster(&(groups(2, "") + "configurations_json = terraform_data.settings.output"))
    };
    world
        .try_apply(&config(json!({"a": "1", "b": "1"})))
        .succeeded();
    let stopped = world.apply_error(&config(json!({"a": "1"})));
    assert!(
        stopped.errors().only().mentions("b in spark-defaults"),
        "{stopped}"
    );
    assert!(stopped.writes().is_empty());

    let replaced = world.apply(&config(json!({"a": "1"})));
    assert_eq!(replaced.write_operations(), [TERMINATE, RUN]);
}
