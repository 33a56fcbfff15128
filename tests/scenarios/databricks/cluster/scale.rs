//! What many clusters cost in requests, and finding them with `terraform query`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;

fn counts(step: &Step) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for sent in step.requests() {
        *counts.entry(sent.operation.as_str()).or_default() += 1;
    }
    counts
}

fn many(count: usize) -> String {
    etl(&format!(
        "count = {count}\nis_pinned = count.index < 3\n{}",
        pypi("tqdm")
    ))
}

/// Adds instances to the cloud and to state, which is far quicker than applying them.
fn copy_last_cluster(world: &World, indexes: Range<usize>) {
    let mut resources = world.state().json["resources"].take();
    let instances = resources[0]["instances"].as_array_mut().unwrap();
    let model = instances.last().unwrap().clone();
    let model_id = model["attributes"]["id"].as_str().unwrap();
    for index in indexes {
        let id = format!("copy-{index}");
        world.sandbox.with(|cloud: &mut Databricks, _| {
            let copy = cloud.clusters[model_id].clone();
            cloud.clusters.insert(id.clone(), copy);
        });
        let mut copy: Value = model.to_string().replace(model_id, &id).parse().unwrap();
        copy["index_key"] = index.into();
        instances.push(copy);
    }
    world.seed_state(resources);
}

#[test]
fn refreshing_200_clusters_takes_one_request_each_and_four_shared() {
    let world = workspace();
    world.try_apply(&many(4)).succeeded();
    copy_last_cluster(&world, 4..200);

    let plan = world.plan(&many(200));

    plan.assert_empty();
    let expected = [
        ("clusters/get", 200),
        ("clusters/list", 1),
        ("libraries/all-cluster-statuses", 1),
        ("libraries/cluster-status", 2),
    ];
    assert_eq!(counts(&plan), expected.into());
}

#[test]
fn a_workspace_that_allows_ten_requests_a_second_refuses_few_of_ours() {
    let world = World::new();
    world.try_apply(&many(4)).succeeded();
    copy_last_cluster(&world, 4..200);
    let mut taken: Vec<Instant> = Vec::new();
    world.sandbox.intercept(move |exchange, serve| {
        taken.retain(|at| at.elapsed() < Duration::from_secs(1));
        if taken.len() >= 10 {
            return Reply::json(429, json!({"error_code": "REQUEST_LIMIT_EXCEEDED"}));
        }
        taken.push(Instant::now());
        serve(&exchange.request)
    });

    let plan = world.plan(&many(200));

    plan.assert_empty();
    let (sent, needed) = (plan.requests().len(), 204);
    assert!((needed + 1..needed * 105 / 100).contains(&sent), "{sent}");
}

#[test]
fn one_cluster_lists_the_whole_workspace_only_before_its_create() {
    let world = workspace();
    let whole_lists = |step: &Step| {
        assert!(step.bodies("libraries/all-cluster-statuses").is_empty());
        let lists = step
            .requests()
            .iter()
            .filter(|sent| sent.operation == "clusters/list");
        lists
            .filter(|sent| !sent.request.query.contains("is_pinned=true"))
            .count()
    };

    let plan = world.plan(&many(1));

    assert_eq!([whole_lists(&plan), whole_lists(&plan.apply())], [1, 1]);
    assert_eq!(
        [
            whole_lists(&world.plan(&many(1))),
            whole_lists(&world.destroy())
        ],
        [0, 0]
    );
}

#[test]
fn a_refresh_works_where_the_shared_lists_are_refused() {
    let world = workspace();
    world.try_apply(&many(5)).succeeded();
    world.set_quirks(|quirks| quirks.too_many_libraries = true);
    let denial = Reply::json(
        403,
        json!({"error_code": "PERMISSION_DENIED", "message": "No listing."}),
    );
    world.sandbox.inject(
        When::operation("clusters/list").always(),
        Fault::Reply(denial),
    );

    let plan = world.plan(&many(5));

    plan.assert_empty();
    plan.warnings().expect(&["Could not check the pin"]);
    let counts = counts(&plan);
    assert_eq!(
        (counts["libraries/cluster-status"], counts["clusters/list"]),
        (5, 1)
    );
}

fn list(name: &str, filter: &str) -> String {
    format!(
        "list \"databricks_cluster\" {name:?} {{\nprovider = sparkfleet\nlimit = 1000\nconfig {{\n{filter}\n}}\n}}\n"
    )
}

/// 250 all-purpose clusters named `c000` and up, and 30 of jobs among them.
fn crowded_workspace() -> (World, Vec<String>) {
    let world = workspace();
    let settings = |n: usize| json!({"node_type_id": "i3.xlarge", "num_workers": 1, "custom_tags": {"tens": (n / 10).to_string()}});
    let set_source = |id: &String, source: &str| {
        world.sandbox.with(|cloud: &mut Databricks, _| {
            cloud.clusters.get_mut(id).unwrap().source = source.into()
        });
    };
    let mut ids = Vec::new();
    for n in 0..250 {
        ids.push(world.create(&format!("c{n:03}"), settings(n)));
        set_source(&ids[n], if n % 2 == 0 { "UI" } else { "API" });
        if n < 30 {
            set_source(&world.create(&format!("c{n:03}-job"), settings(n)), "JOB");
        }
    }
    (world, ids)
}

#[test]
fn a_query_pages_through_all_purpose_clusters_and_filters_them() {
    let (world, ids) = crowded_workspace();
    world
        .sandbox
        .databricks("clusters/pin", json!({"cluster_id": ids[7]}));
    world
        .sandbox
        .databricks("clusters/delete", json!({"cluster_id": ids[240]}));
    let pool = json!({"instance_pool_name": "warm", "node_type_id": "m5.large"});
    let pool = world.sandbox.databricks("instance-pools/create", pool)["instance_pool_id"].take();
    let policy = world.create_policy(json!({}));
    let edit = json!({"cluster_id": ids[9], "cluster_name": "c009", "spark_version": RUNTIME, "num_workers": 1, "instance_pool_id": pool, "policy_id": policy});
    world.sandbox.databricks("clusters/edit", edit);
    let cases = [
        ("all", "", &ids[..]),
        ("named", "name_prefix = \"c00\"", &ids[..10]),
        ("tagged", "custom_tags = { tens = \"24\" }", &ids[240..]),
        ("pinned", "is_pinned = true", &ids[7..8]),
        (
            "stopped",
            "states = [\"TERMINATED\", \"TERMINATING\"]",
            &ids[240..241],
        ),
        ("pooled", &format!("instance_pool_id = {pool}"), &ids[9..10]),
        ("governed", &format!("policy_id = {policy:?}"), &ids[9..10]),
    ];

    let query = world.query(
        &cases.map(|(name, filter, _)| list(name, filter)).concat(),
        &[],
    );

    let found = query.found();
    for (name, _, expected) in cases {
        let of_list = found
            .iter()
            .filter(|result| result["address"] == format!("list.{}", address(name)));
        let ids: Vec<_> = of_list
            .map(|result| result["identity"]["cluster_id"].as_str().unwrap())
            .collect();
        assert_eq!(ids, expected, "{name}");
    }
    assert_eq!(
        counts(&query).into_keys().collect::<Vec<_>>(),
        ["clusters/list"]
    );
}

#[test]
fn a_query_generates_imports_for_250_clusters_that_change_nothing() {
    let (world, _) = crowded_workspace();

    world.query(&list("all", ""), &["-generate-config-out=generated.tf"]);
    let plan = world.plan("");

    let summary = &plan.events("change_summary")[0]["changes"];
    assert_eq!(
        [&summary["import"], &summary["change"], &summary["add"]],
        [250, 0, 0]
    );
}
