//! Parts of the protocol that no resource's tests reach.

use prost::Message;
use serde_json::{Value, json};
use sparkfleet::provider::SOURCE;
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;
use crate::harness::{Cli, DebugProvider, PROVIDER_BINARY};

#[test]
fn a_module_names_itself_in_its_own_requests() {
    const MODULE: &str = r#"
        terraform {
          required_providers {
            sparkfleet = { source = "terraform.local/local/sparkfleet" }
          }
          provider_meta "sparkfleet" {
            user_agent = ["example.org/spark/2", "two\nlines"]
          }
        }
        data "databricks_zones" "all" {
          provider = sparkfleet
        }
        resource "emr_instance_fleet" "task" {
          provider             = sparkfleet
          cluster_id           = "j-SANDBOX"
          target_spot_capacity = 1
          instance_type_configs { instance_type = "m5.xlarge" }
        }
    "#;
    let config = format!("{POOL}module \"spark\" {{ source = \"./spark\" }}");
    for cli in [Cli::Terraform, Cli::Tofu] {
        let world = World::with_cli(cli);
        world.write("spark/main.tf", MODULE);
        world.write("main.tf", &config);
        world.run(&["get"]).succeeded();
        let applied = world.apply(&config);
        assert_eq!(applied.writes().len(), 2);
        let mut requests = world.sandbox.requests();
        // The login asks this, for the whole run.
        requests.retain(|sent| sent.operation != "GetCallerIdentity");
        for sent in requests {
            let agent = sent.request.header("user-agent").unwrap();
            assert!(agent.starts_with("Terraform/"), "{sent}: {agent}");
            assert_eq!(
                agent.ends_with(" example.org/spark/2 two_lines"),
                !sent.operation.starts_with("instance-pools/"),
                "{sent}: {agent}"
            );
        }
    }
}

#[test]
fn a_query_that_reaches_its_limit_keeps_its_warnings_and_one_that_fails_its_error() {
    let world = World::new();
    world.sandbox.with(|dataproc: &mut Dataproc, context| {
        for name in ["one", "three", "two"] {
            let cluster = json!({"clusterName": name, "config": {}});
            dataproc.create(&cluster, context).unwrap();
            dataproc.cluster_mut(name).unwrap()["status"]["state"] = "ERROR".into();
        }
    });
    let list = "list \"dataproc_cluster\" \"some\" {\nprovider = sparkfleet\nlimit = 2\ninclude_resource = true\n}";
    let query = world.query(list, &[]);
    assert_eq!(query.found().len(), 2);
    for found in query.found() {
        let name = found["display_name"].as_str().unwrap();
        query.warnings().expect(&[&format!("{name:?}"), "ERROR"]);
    }

    let denial = json!({"error": {"code": 403, "message": "Not this one"}});
    let denial = Fault::Reply(Reply::json(403, denial));
    world
        .sandbox
        .inject(When::operation("clusters.get"), denial);
    let failed = world.run(&["query", "-json"]).failed();
    failed.errors().expect(&["Not this one"]);
}

/// Written from the protocol's field numbers, apart from our own `.proto`.
#[derive(Message)]
struct Metadata {
    #[prost(message, optional, tag = "1")]
    capabilities: Option<Capabilities>,
    #[prost(message, repeated, tag = "3")]
    data_sources: Vec<Named>,
    #[prost(message, repeated, tag = "4")]
    resources: Vec<Named>,
    #[prost(message, repeated, tag = "7")]
    lists: Vec<Named>,
    #[prost(message, repeated, tag = "9")]
    actions: Vec<Named>,
}

#[derive(Message)]
struct Capabilities {
    #[prost(bool, tag = "2")]
    get_provider_schema_optional: bool,
}

#[derive(Message)]
struct Named {
    #[prost(string, tag = "1")]
    type_name: String,
}

/// One gRPC call on a new connection. `None` if it is answered with a status and no message.
fn call(provider: &DebugProvider, method: &str, request: &[u8]) -> Option<Vec<u8>> {
    let setting: Value = serde_json::from_str(&provider.setting).unwrap();
    let client = reqwest::blocking::Client::builder()
        .unix_socket(setting[SOURCE]["Addr"]["String"].as_str().unwrap())
        .http2_prior_knowledge();
    let frame = [&[0], &(request.len() as u32).to_be_bytes()[..], request].concat();
    let reply = client
        .build()
        .unwrap()
        .post(format!("http://localhost/tfplugin6.Provider/{method}"))
        .header("content-type", "application/grpc")
        .body(frame)
        .send();
    let frame = reply.unwrap().bytes().unwrap();
    frame.get(5..).map(<[u8]>::to_vec)
}

#[test]
fn other_clients_get_the_metadata_and_the_functions() {
    let world = World::new();
    let provider = DebugProvider::start(&mut world.command(PROVIDER_BINARY));
    assert_eq!(call(&provider, "GetNothing", &[]), None);
    assert_eq!(call(&provider, "GetFunctions", &[]), Some(Vec::new()));

    let metadata = Metadata::decode(&*call(&provider, "GetMetadata", &[]).unwrap()).unwrap();
    assert!(metadata.capabilities.unwrap().get_provider_schema_optional);
    let schemas = world.run(&["providers", "schema", "-json"]).json();
    for (kind, named) in [
        ("resource_schemas", metadata.resources),
        ("data_source_schemas", metadata.data_sources),
        ("list_resource_schemas", metadata.lists),
        ("action_schemas", metadata.actions),
    ] {
        let served = schemas["provider_schemas"][SOURCE][kind].as_object();
        let names: Vec<_> = named.iter().map(|it| &it.type_name).collect();
        assert_eq!(names, served.unwrap().keys().collect::<Vec<_>>());
    }
}

#[test]
fn a_connection_that_was_never_configured_reaches_no_cloud() {
    let world = World::new();
    world.set_env("DATABRICKS_HOST", world.sandbox.url());
    world.set_env("DATABRICKS_TOKEN", "dapi-sandbox");
    let provider = DebugProvider::start(&mut world.command(PROVIDER_BINARY));
    for (method, type_name) in [
        ("ReadDataSource", "databricks_zones"),
        ("InvokeAction", "databricks_cluster_stop"),
    ] {
        let type_name = type_name.into();
        let reply = call(&provider, method, &Named { type_name }.encode_to_vec()).unwrap();
        assert!(String::from_utf8_lossy(&reply).contains("has not sent the provider's settings"));
    }
    assert!(world.sandbox.requests().is_empty());
}
