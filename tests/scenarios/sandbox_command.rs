//! The `sandbox` command, as a person runs it.

use std::path::Path;

use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};
use sparkfleet::sandbox::databricks::TOKEN;

use crate::harness::{Cli, Output, PROVIDER_BINARY, Process, Scratch, repository};

struct Serving {
    process: Process,
    provider_block: String,
    url: String,
}

impl Serving {
    fn start(scratch: &Scratch, flags: &[&str]) -> Self {
        let mut command = scratch.command(PROVIDER_BINARY);
        let mut process = Process::start(command.args(["sandbox", "--port=0"]).args(flags));
        let mut provider_block = String::new();
        process.wait_until(|output| {
            provider_block = output.stdout.clone();
            output.stderr.contains("Ctrl-C stops")
        });
        let mut quoted = provider_block.split('"');
        let url = quoted.find(|text| text.starts_with("http")).unwrap().into();
        Self {
            process,
            provider_block,
            url,
        }
    }

    fn request(&self, method: &str, route: &str) -> RequestBuilder {
        let client = Client::builder().no_proxy().build().unwrap();
        let url = format!("{}/api/2.0/{route}", self.url);
        let request = client.request(method.parse().unwrap(), url);
        request.bearer_auth(TOKEN)
    }

    fn get(&self, route: &str) -> Value {
        self.request("GET", route).send().unwrap().json().unwrap()
    }

    fn create_pool(&self, name: &str) -> reqwest::Result<u16> {
        let pool = json!({"instance_pool_name": name, "node_type_id": "large"});
        let request = self.request("POST", "instance-pools/create").json(&pool);
        Ok(request.send()?.status().as_u16())
    }

    fn kill(mut self) -> Output {
        self.process.kill();
        self.process.finish()
    }
}

#[test]
fn it_prints_a_provider_block_and_then_each_request() {
    let serving = Serving::start(&Scratch::new(), &["--databricks-cloud=gcp"]);
    assert!(serving.url.starts_with("http://127.0.0.1:"));

    serving.create_pool("warm").unwrap();
    let listed = serving.get("instance-pools/list");
    assert!(listed["instance_pools"][0]["gcp_attributes"].is_object());

    let provider_block = serving.provider_block.clone();
    let output = serving.kill();
    assert!(provider_block.starts_with("provider \"sparkfleet\" {"));
    assert_eq!(output.stdout, provider_block);
    output.says("200 databricks write instance-pools/create");
    output.says("200 databricks read instance-pools/list");
    assert!(!output.stderr.contains(TOKEN));
}

#[test]
fn a_state_file_keeps_objects_through_a_kill() {
    let scratch = Scratch::new();
    let first = Serving::start(&scratch, &["--state-file=objects.json"]);
    first.create_pool("warm").unwrap();
    first.kill();

    let second = Serving::start(&scratch, &["--state-file=objects.json"]);
    let listed = second.get("instance-pools/list");
    assert_eq!(listed["instance_pools"][0]["instance_pool_name"], "warm");
}

#[test]
fn flags_inject_faults_and_set_the_pace() {
    let flags = [
        "--throttle-every=2",
        "--fail-every=3",
        "--lose-reply-every=5",
    ];
    let faulty = Serving::start(&Scratch::new(), &flags);
    let statuses = ["a", "b", "c", "d", "e"].map(|name| faulty.create_pool(name).ok());
    assert_eq!(statuses, [Some(200), Some(429), Some(503), Some(429), None]);
    let listed = faulty.request("GET", "instance-pools/list").send().unwrap();
    assert_eq!(listed.headers()["retry-after"], "1");

    let slow = Serving::start(&Scratch::new(), &["--transition=1h"]);
    let cluster = json!({"spark_version": "16.4.x", "node_type_id": "large", "num_workers": 1});
    let create = slow.request("POST", "clusters/create").json(&cluster);
    create.send().unwrap();
    assert_eq!(slow.get("clusters/list")["clusters"][0]["state"], "PENDING");
}

#[test]
fn a_bad_start_says_what_to_change() {
    let scratch = Scratch::new();
    let refused = |flags: &[&str]| {
        Output::of(scratch.command(PROVIDER_BINARY).arg("sandbox").args(flags)).failed()
    };
    let serving = Serving::start(&scratch, &[]);
    let (_, port) = serving.url.rsplit_once(':').unwrap();
    scratch.write("notes.txt", "keep me");

    refused(&["--port", port]).says("choose another port");
    refused(&["--port=0", "--state-file=notes.txt"]).says("name another file");
    refused(&["--port=0", "--state-file=no/such/folder.json"]).says("cannot save");
    refused(&["--transition=soon"]).says("--transition");
    refused(&["--fail-every=0"]).says("--fail-every");
    assert_eq!(scratch.read("notes.txt"), "keep me");
}

#[test]
fn the_guides_module_test_passes_on_both_clis() {
    let guide = std::fs::read_to_string(repository("docs/guides/sandbox.md")).unwrap();
    let blocks = guide
        .split("```")
        .filter_map(|part| part.strip_prefix("terraform\n"));
    let [module, test] = blocks.collect::<Vec<_>>().try_into().unwrap();

    for cli in [Cli::Terraform, Cli::Tofu] {
        let scratch = Scratch::new();
        let run = |program: &Path, command: &str| {
            Output::of(scratch.command(program).args([command])).succeeded()
        };
        let serving = Serving::start(&scratch, &["--transition=50ms"]);
        scratch.write("main.tf", module);
        scratch.write(
            "tests/etl.tftest.hcl",
            test.replace("http://127.0.0.1:4599", &serving.url),
        );

        run(Path::new(PROVIDER_BINARY), "install");
        run(&cli.path(), "init");
        run(&cli.path(), "test").says("2 passed, 0 failed");

        serving.kill().says("200 databricks write clusters/resize");
    }
}
