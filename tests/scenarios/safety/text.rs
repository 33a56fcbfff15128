//! Names and ids stay data, whatever they hold and wherever they come from.

use serde_json::{Value, json};
use sparkfleet::sandbox::{Fault, Reply, When};

use super::{address, all_resources, resource};
use crate::harness::World;
use crate::trials::{Kind, assert_same};

const AWKWARD: [&str; 6] = [
    "a/b",
    "etl?cluster_id=x&y#z",
    "..",
    "../clusters/etl",
    "it's \"so\"\\",
    "two\r\nX-Lines: 1",
];

#[test]
fn names_reach_the_cloud_and_come_back_as_written() {
    let name = AWKWARD.join(" %2F ");
    let quoted = json!(name);
    let world = World::new();
    let gce = format!(
        "cluster_config {{\ngce_cluster_config {{\nmetadata = {{ {quoted} = {quoted} }}\n}}\n}}"
    );
    world.apply(
        &[
            resource(Kind::Pool, "").replace("\"warm\"", &quoted.to_string()),
            resource(Kind::Cluster, &format!("cluster_name = {quoted}")),
            resource(Kind::Fleet, &format!("name = {quoted}")),
            resource(Kind::Dataproc, &gce),
        ]
        .concat(),
    );
    let holds_name = |kind: Kind, found: &dyn Fn(&Value) -> &Value| {
        kind.objects(&world.sandbox)
            .iter()
            .any(|object| *found(&object.settings) == name)
    };
    assert!(holds_name(Kind::Pool, &|pool| &pool["instance_pool_name"]));
    assert!(holds_name(
        Kind::Cluster,
        &|cluster| &cluster["cluster_name"]
    ));
    assert!(holds_name(Kind::Fleet, &|fleet| &fleet["Name"]));
    assert!(holds_name(
        Kind::Dataproc,
        &|cluster| &cluster["config"]["gceClusterConfig"]["metadata"][&name]
    ));
}

#[test]
fn what_would_become_part_of_a_url_is_refused_before_any_request() {
    let mut resources = Vec::new();
    for text in AWKWARD.map(|text| json!(text)) {
        resources.extend([
            resource(Kind::Dataproc, "").replace("\"etl\"", &text.to_string()),
            resource(Kind::Dataproc, &format!("project = {text}")),
            resource(Kind::Dataproc, &format!("region = {text}")),
            resource(Kind::Fleet, &format!("region = {text}")),
        ]);
    }
    let numbered =
        |(index, body): (usize, &String)| body.replacen("\"it\"", &format!("\"r{index}\""), 1);
    let plan = World::new().plan_error(
        &resources
            .iter()
            .enumerate()
            .map(numbered)
            .collect::<String>(),
    );
    assert_eq!(plan.errors().len(), resources.len(), "{plan}");
    assert!(
        plan.errors()
            .iter()
            .all(|error| error.summary.starts_with("Invalid ")),
        "{plan}"
    );
    assert!(plan.requests().is_empty(), "{plan}");
}

#[test]
fn an_awkward_import_id_is_refused_before_any_request() {
    let mut config = String::new();
    for kind in Kind::ALL {
        let prefix = match kind {
            Kind::Fleet => "j-SANDBOX/if-",
            Kind::EmrCluster => "j-",
            Kind::Dataproc => "sandbox-project/us-central1/",
            Kind::Pool | Kind::Cluster | Kind::Policy => "",
        };
        config += &resource(kind, &format!("count = {}", AWKWARD.len()));
        for (index, text) in AWKWARD.iter().enumerate() {
            let id = json!(format!("{prefix}{text}"));
            config += &format!(
                "import {{\nprovider = sparkfleet\nto = {kind}.it[{index}]\nid = {id}\n}}\n"
            );
        }
    }
    let plan = World::new().plan_error(&config);
    let refused = plan
        .errors()
        .iter()
        .filter(|error| error.mentions("is not an import id"))
        .count();
    assert_eq!(refused, Kind::ALL.len() * AWKWARD.len(), "{plan}");
    assert!(plan.requests().is_empty(), "{plan}");
}

/// State is a file that people edit, and no check stands between it and a request.
#[test]
fn an_awkward_id_in_state_reaches_no_other_object() {
    let world = World::new();
    world.try_apply(&all_resources()).succeeded();
    let cloud = || Value::from(Kind::ALL.map(|kind| kind.settings(&world.sandbox)));
    let (before, mut state) = (cloud(), world.state().json);
    for stored in state["resources"].as_array_mut().unwrap() {
        let (kind, original) = (stored["type"].clone(), stored["instances"][0].take());
        let attribute = match kind.as_str().unwrap() {
            "databricks_instance_pool" => "instance_pool_id",
            "databricks_cluster_policy" => "policy_id",
            "dataproc_cluster" => "name",
            "emr_cluster" => "id",
            _ => "cluster_id",
        };
        let id = original["attributes"][attribute].as_str().unwrap();
        // Each would mean the real object, if it were read as syntax.
        let lookalikes = [
            format!("x/../{id}"),
            format!("{id}?x=1"),
            format!("{id}&x=1"),
            format!("{id}#x"),
            format!("{id}\n"),
            format!("{id}\",\"x\":\""),
            "..".into(),
        ];
        let instance = |(index, text): (usize, &String)| {
            let mut instance = original.clone();
            instance["index_key"] = index.into();
            instance["attributes"][attribute] = json!(text);
            instance.as_object_mut().unwrap().remove("identity");
            instance
        };
        stored["instances"] = lookalikes.iter().enumerate().map(instance).collect();
    }
    world.write("terraform.tfstate", state.to_string());

    let destroy = world.step("", &["apply", "-auto-approve", "-refresh=false"]);
    for operation in [
        "instance-pools/delete",
        "clusters/permanent-delete",
        "ListInstanceFleets",
    ] {
        assert!(
            destroy.bodies(operation).len() >= 5,
            "{operation}\n{destroy}"
        );
    }
    let deletes = destroy
        .requests()
        .iter()
        .filter(|sent| sent.request.method == "DELETE");
    assert_eq!(
        deletes.count(),
        5,
        "two names cannot be a segment at all\n{destroy}"
    );
    assert_same(&cloud(), &before, &destroy);

    world.write("terraform.tfstate", state.to_string());
    let refresh = world.step("", &["plan"]);
    assert!(refresh.requests().len() >= 20, "{refresh}");
    assert_eq!(refresh.actions().len(), 0, "an object was found\n{refresh}");
}

#[test]
fn a_line_break_cannot_add_a_header() {
    let world = World::new();
    let scope = format!(
        "provider_config {{ workspace_id = {} }}",
        json!("1\r\nX-Injected: 1")
    );
    let apply = world.apply_error(&resource(Kind::Pool, &scope));
    apply
        .errors()
        .about(&address(Kind::Pool))
        .expect(&["line break"]);
    assert!(apply.requests().is_empty(), "{apply}");
}

#[test]
fn a_page_token_goes_back_as_it_came() {
    let token = AWKWARD.concat();
    let page = json!({"InstanceFleets": [], "Marker": token, "next_page_token": token, "nextPageToken": token});
    let world = World::new();
    for operation in ["clusters/list", "ListInstanceFleets", "clusters.list"] {
        world.sandbox.inject(
            When::operation(operation),
            Fault::Reply(Reply::ok(page.clone())),
        );
    }
    world.write("main.tfquery.hcl", super::limits::LISTS);
    let query = world.run(&["query", "-json"]);
    let returned = query.requests().iter().filter(|sent| {
        let parameter = sent
            .request
            .param("page_token")
            .or(sent.request.param("pageToken"));
        parameter.as_ref() == Some(&token) || sent.request.json["Marker"] == token
    });
    assert_eq!(returned.count(), 3, "{query}");
}
