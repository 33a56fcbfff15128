//! State of format 100 whose private data says more than "applied".
//!
//! Each file of `v100/private` has the `resources` of a state file, and the `creates` that made
//! its objects. The Databricks entries that were taken over began as hand-made official state.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sparkfleet::sandbox::dataproc::{self, Dataproc};
use sparkfleet::sandbox::emr::{self, Emr};

use super::{fixture, holds};
use crate::harness::{Action, Cli, World};
use crate::trials::Kind;

/// The types that the fixtures hold.
const STORED: [Kind; 4] = [Kind::Pool, Kind::Cluster, Kind::Fleet, Kind::Dataproc];
const CLIS: [Cli; 2] = [Cli::Terraform, Cli::Tofu];
const POOL: &str = "databricks_instance_pool.it";

struct Stored {
    world: World,
    config: String,
    creates: Value,
}

impl Stored {
    /// Seeds the state, and checks that all of it opens.
    fn open(name: &str, cli: Cli, mark: &str) -> Self {
        let mut file: Value =
            serde_json::from_str(&fixture(&format!("v100/private/{name}.json"))).unwrap();
        let (world, config) = (World::with_cli(cli), fixture("v100/private/main.tf"));
        world.seed_state(file["resources"].take());

        let (state, plan) = (world.state(), world.plan_with(&config, &["-refresh=false"]));
        for address in state.addresses() {
            let private = private_data(&world, &address).to_string();
            assert!(private.contains(mark), "{address}: {private}");
            let (opened, stored) = (plan.before(&address), state.attributes(&address));
            assert!(holds(opened, &stored), "{opened}\n{stored}");
        }
        Self {
            world,
            config,
            creates: file["creates"].take(),
        }
    }

    /// Lets the creates take effect in this world's sandbox.
    fn make_objects(&self) {
        let sandbox = &self.world.sandbox;
        for create in self.creates.as_array().unwrap() {
            let (to, body) = (create["to"].as_str().unwrap(), &create["body"]);
            if let Some(operation) = to.strip_prefix("ElasticMapReduce.") {
                sandbox
                    .with(|emr: &mut Emr, context| emr.call(operation, emr::REGION, body, context))
                    .unwrap();
            } else if to.starts_with("/api/") {
                sandbox.databricks(&to["/api/2.0/".len()..], body.clone());
            } else {
                // Only a request carries the id by which Dataproc knows a repeat.
                let client = reqwest::blocking::Client::builder().no_proxy().build();
                let request = client.unwrap().post(sandbox.url() + to);
                let reply = request.bearer_auth(dataproc::TOKEN).json(body).send();
                reply.unwrap().error_for_status().unwrap();
            }
        }
    }

    fn assert_one_object_in_state(&self, kind: Kind) {
        let mut objects = kind.objects(&self.world.sandbox);
        objects.retain(|it| kind != Kind::Fleet || it.settings["InstanceFleetType"] == "TASK");
        let ids: Vec<_> = objects.iter().map(|object| object.id.as_str()).collect();
        let (state, address) = (self.world.state(), format!("{kind}.it"));
        let attributes = state.attributes(&address);
        assert_eq!(ids, [attributes[kind.id_attribute()].as_str().unwrap()]);
        assert!(!state.is_tainted(&address));
    }
}

fn private_data(world: &World, address: &str) -> Value {
    let state = world.state();
    let encoded = state.instance(address)["private"].as_str().unwrap();
    serde_json::from_slice(&BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
}

#[test]
fn adopted_objects_open_whole_and_are_sent_nothing() {
    for (name, cli) in CLIS
        .iter()
        .flat_map(|&cli| [("imported", cli), ("taken_over", cli)])
    {
        let stored = Stored::open(name, cli, r#""source":"adopted""#);
        let world = &stored.world;
        stored.make_objects();
        let uuid = world.state().attributes("dataproc_cluster.it")["cluster_uuid"].take();
        world.sandbox.with(|dataproc: &mut Dataproc, _| {
            let cluster = dataproc.cluster_mut("reports").unwrap();
            cluster["labels"]["goog-dataproc-cluster-uuid"] = uuid.clone();
            cluster["clusterUuid"] = uuid;
        });

        let applied = world.apply(&stored.config);
        assert!(applied.writes().is_empty(), "{name}\n{applied}");
        let mut actions = applied.actions().into_values();
        assert!(actions.all(|it| it == Action::Update), "{name}\n{applied}");
        for kind in STORED {
            stored.assert_one_object_in_state(kind);
        }
    }
}

#[test]
fn an_unconfirmed_create_ends_as_one_object_whether_or_not_it_took_effect() {
    for (took_effect, cli) in CLIS.iter().flat_map(|&cli| [(true, cli), (false, cli)]) {
        let stored = Stored::open("unconfirmed", cli, r#""pending":"#);
        let world = &stored.world;
        if took_effect {
            stored.make_objects();
            backdate_clusters(world);
        }
        let applied = world.apply(&stored.config);
        let expected = if took_effect {
            Action::Replace
        } else {
            Action::Create
        };
        let actions: Vec<_> = applied.actions().into_values().collect();
        assert_eq!(actions, [expected; 4], "{applied}");
        for kind in STORED {
            stored.assert_one_object_in_state(kind);
        }
    }
}

/// Only a Databricks cluster that began soon after the attempt can be its outcome.
fn backdate_clusters(world: &World) {
    let private = private_data(world, "databricks_cluster.it");
    let started = &private["sparkfleet"]["pending"]["started"]["secs_since_epoch"];
    let soon_after = (started.as_u64().unwrap() + 5) * 1000;
    world.sandbox.intercept(move |exchange, serve| {
        let mut reply = serve(&exchange.request);
        if exchange.operation == "clusters/list" {
            let mut list: Value = serde_json::from_str(&reply.body).unwrap();
            let clusters = list.get_mut("clusters").and_then(Value::as_array_mut);
            for cluster in clusters.into_iter().flatten() {
                cluster["start_time"] = soon_after.into();
            }
            reply.body = list.to_string();
        }
        reply
    });
}

#[test]
fn a_pool_that_was_sent_without_a_list_never_claims_a_namesake() {
    for cli in CLIS {
        let stored = Stored::open("unconfirmed_unlisted", cli, r#""not_ours":["*"]"#);
        let world = &stored.world;
        let apply = || {
            let flags = ["apply", "-auto-approve", "-target", POOL];
            world.step(&stored.config, &flags)
        };
        stored.make_objects();
        let id = Kind::Pool.objects(&world.sandbox).remove(0).id;
        let refused = apply().failed();
        refused.errors().expect(&[&id, "import"]);
        assert!(refused.writes().is_empty(), "{refused}");

        let namesake = serde_json::json!({"instance_pool_id": id});
        world.sandbox.databricks("instance-pools/delete", namesake);
        let made = apply().succeeded();
        assert_eq!(made.write_operations(), ["instance-pools/create"]);
        stored.assert_one_object_in_state(Kind::Pool);
    }
}
