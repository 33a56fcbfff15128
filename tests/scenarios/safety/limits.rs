//! Replies and configs past the limits of docs/guides/failures.md get a clear error.

use serde_json::{Value, json};
use sparkfleet::sandbox::{Fault, Reply, Request, When, databricks};

use super::{address, all_resources, error_saying, resource};
use crate::harness::{Step, World};
use crate::trials::Kind;

/// The three lists that come in pages.
pub const LISTS: &str = r#"
list "databricks_cluster" "all" {
  provider = sparkfleet
  config { name_prefix = "none" }
}
list "emr_instance_fleet" "all" {
  provider = sparkfleet
  config { cluster_id = "j-SANDBOX" }
}
list "dataproc_cluster" "all" {
  provider = sparkfleet
  config { name_prefix = "none" }
}
"#;

/// Plans all resources while each request gets this reply. State must not suffer.
fn refresh_with(world: &World, reply: Reply) -> Step {
    let before = world.state();
    world.sandbox.clear_faults();
    world
        .sandbox
        .inject(When::any().always(), Fault::Reply(reply));
    let apply = world.apply_error(&all_resources());
    assert_eq!(world.state().addresses(), before.addresses());
    assert_eq!(apply.write_operations(), [""; 0]);
    apply
}

fn world_with_all_resources() -> World {
    let world = World::new();
    world.try_apply(&all_resources()).succeeded();
    world
}

#[track_caller]
fn assert_each_resource_says(step: &Step, phrase: &str) {
    for kind in Kind::ALL {
        step.errors().about(&address(kind)).expect(&[phrase]);
    }
}

#[test]
fn an_oversized_reply_is_refused_and_not_asked_for_again() {
    let reply = Reply::text(200, "application/json", " ".repeat((32 << 20) + 1));
    let refresh = refresh_with(&world_with_all_resources(), reply);
    assert_each_resource_says(&refresh, "over the limit of 32 MiB");
    assert_eq!(refresh.requests().len(), Kind::ALL.len(), "{refresh}");
}

#[test]
fn an_oversized_reply_to_an_aws_login_is_refused() {
    let world = World::new();
    world.set_provider(&format!(
        r#"aws {{
          endpoint = "{}"
          region   = "us-east-1"
          assume_role_with_web_identity {{
            role_arn           = "arn:aws:iam::123456789012:role/ci"
            web_identity_token = "any-token"
          }}
        }}"#,
        world.sandbox.url()
    ));
    let reply = Reply::text(200, "text/xml", " ".repeat((32 << 20) + 1));
    world
        .sandbox
        .inject(When::any().always(), Fault::Reply(reply));
    let apply = world.apply_error(&resource(Kind::Fleet, ""));
    apply.errors().expect(&["over the limit of 32 MiB"]);
    assert_eq!(apply.requests().len(), 1);
}

#[test]
fn an_endlessly_nested_reply_is_refused_and_a_long_error_is_cut() {
    let world = world_with_all_resources();
    let nested = Reply::text(
        200,
        "application/json",
        "{\"a\":".repeat(100_000) + "1" + &"}".repeat(100_000),
    );
    assert_each_resource_says(&refresh_with(&world, nested), "is not a JSON object");

    let long = format!("First words. {} Last words.", "é".repeat(100_000));
    let refresh = refresh_with(&world, Reply::json(400, error_saying(&long)));
    assert_each_resource_says(&refresh, "First words");
    assert_each_resource_says(&refresh, "Last words");
    assert!(
        refresh
            .errors()
            .iter()
            .all(|error| error.detail.len() < 10_000)
    );
}

/// A page for any of the three lists, with this many items and a token that no earlier page had.
fn page(request: &Request, items: usize) -> Reply {
    let token = request.param("page_token").or(request.param("pageToken"));
    let token = token
        .as_deref()
        .or(request.json["Marker"].as_str())
        .unwrap_or("0");
    let next = (token.parse::<u32>().unwrap() + 1).to_string();
    let items = Value::from(vec![json!({"cluster_name": "none"}); items]);
    Reply::ok(json!({
        "clusters": items,
        "InstanceFleets": items,
        "next_page_token": next,
        "nextPageToken": next,
        "Marker": next,
    }))
}

fn query_with(fault: Fault) -> Step {
    let world = World::new();
    let token = format!("\"{}\"", databricks::TOKEN);
    let unhurried = world
        .read("provider.tf")
        .replace(&token, &format!("{token}\nrate_limit = 1000"));
    world.write("provider.tf", unhurried);
    world.write("main.tfquery.hcl", LISTS);
    world.sandbox.inject(When::any().always(), fault);
    world.run(&["query", "-json"]).failed()
}

#[track_caller]
fn count_saying(step: &Step, phrase: &str) -> usize {
    step.errors()
        .iter()
        .filter(|error| error.mentions(phrase))
        .count()
}

#[test]
fn a_list_of_endless_pages_stops_at_the_limit() {
    let query = query_with(Fault::Answer(|request| page(request, 0)));
    assert_eq!(
        count_saying(&query, "over the limit of 500 pages"),
        3,
        "{query}"
    );
    assert_eq!(query.requests().len(), 3 * 500);
}

#[test]
fn a_list_of_endless_full_pages_stops_before_it_fills_memory() {
    let query = query_with(Fault::Answer(|request| page(request, 5000)));
    // The Databricks query has what it needs after one page.
    assert_eq!(
        count_saying(&query, "over the limit of 20000 objects"),
        2,
        "{query}"
    );
    assert!(query.requests().len() <= 3 * 5, "{query}");
}

#[test]
fn a_list_that_goes_in_a_circle_stops_at_once() {
    let query = query_with(Fault::Reply(page(&Request::default(), 0)));
    assert_eq!(
        count_saying(&query, "the same page token twice"),
        3,
        "{query}"
    );
    assert_eq!(query.requests().len(), 3 * 2);
}

#[test]
fn too_many_blocks_and_too_long_an_id_are_refused() {
    let libraries = r#"dynamic "library" {
      for_each = range(1001)
      content { jar = "/Volumes/main/libs/${library.value}.jar" }
    }"#;
    let import = format!(
        "import {{\nprovider = sparkfleet\nto = {}\nid = \"{}\"\n}}\n",
        address(Kind::Pool),
        "a".repeat(1025)
    );
    let world = World::new();
    let plan = world.plan_error(&resource(Kind::Cluster, libraries));
    plan.errors().expect(&["1001 entries, and at most 1000"]);
    let plan = world.plan_error(&(import + &resource(Kind::Pool, "")));
    plan.errors().expect(&["over 1024 bytes"]);
}
