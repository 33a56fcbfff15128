//! The state file, read without a CLI run.

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The whole file.
    pub json: Value,
}

impl State {
    /// The addresses of all resources and data sources, sorted.
    pub fn addresses(&self) -> Vec<String> {
        let mut addresses: Vec<_> = self.instances().map(|(address, _)| address).collect();
        addresses.sort();
        addresses
    }

    /// The attributes at an address such as `databricks_cluster.etl[0]`.
    #[track_caller]
    pub fn attributes(&self, address: &str) -> Value {
        self.instance(address)["attributes"].clone()
    }

    #[track_caller]
    pub fn id(&self, address: &str) -> String {
        self.attributes(address)["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn is_tainted(&self, address: &str) -> bool {
        self.instance(address)["status"] == "tainted"
    }

    #[track_caller]
    pub fn output(&self, name: &str) -> Value {
        let outputs = &self.json["outputs"];
        assert!(outputs.get(name).is_some(), "no {name} in {outputs}");
        outputs[name]["value"].clone()
    }

    /// The whole entry, with `identity`, `private` and `schema_version`.
    #[track_caller]
    pub fn instance(&self, address: &str) -> &Value {
        match self.instances().find(|(found, _)| found == address) {
            Some((_, instance)) => instance,
            None => panic!("{address} is not in state: {:?}", self.addresses()),
        }
    }

    fn instances(&self) -> impl Iterator<Item = (String, &Value)> {
        items(&self.json["resources"]).flat_map(|resource| {
            items(&resource["instances"]).map(|instance| (address(resource, instance), instance))
        })
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn address(resource: &Value, instance: &Value) -> String {
    let parts = [
        resource["module"].as_str(),
        resource["mode"].as_str().filter(|mode| *mode == "data"),
        resource["type"].as_str(),
        resource["name"].as_str(),
    ];
    let mut address = parts.into_iter().flatten().collect::<Vec<_>>().join(".");
    if let Some(key) = instance.get("index_key") {
        address += &format!("[{key}]");
    }
    if instance.get("deposed").is_some() {
        address += " (deposed)";
    }
    address
}
