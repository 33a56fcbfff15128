//! The stacks in examples/cdktf, and JSON from the official provider's prebuilt bindings.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Action, Cli, Output, World, repository, tool};

/// A copy of one example, in a folder beside the CLI's own.
struct Example {
    world: World,
}

impl Example {
    /// Copies the example and generates its bindings.
    fn generate(language: &str) -> Self {
        let world = World::builder().mirror().build();
        for entry in fs::read_dir(repository("examples/cdktf").join(language)).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                let name = path.file_name().unwrap().to_str().unwrap();
                world.write(format!("app/{name}"), fs::read(&path).unwrap());
            }
        }
        world.link("app/node_modules", tool("node/node_modules"));

        let node = fs::canonicalize(tool("bin/node")).unwrap();
        let folders = [
            &tool("node/node_modules/.bin"),
            &tool("venv/bin"),
            node.parent().unwrap(),
            "/usr/bin".as_ref(),
            "/bin".as_ref(),
        ];
        world.set_env("PATH", std::env::join_paths(folders).unwrap());
        world.set_env("TERRAFORM_BINARY_NAME", Cli::Terraform.path());
        world.set_env("DISABLE_VERSION_CHECK", "true");
        world.set_env("npm_config_offline", "true");

        let example = Example { world };
        example.run("cdktf", &["get"]);
        example
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &[&str]) {
        let mut command = self.world.command(program);
        command.current_dir(self.world.path("app")).args(arguments);
        Output::of(&mut command).succeeded();
    }

    /// Makes the synthesized stack the CLI's config, with the sandbox as an override.
    fn use_stack(&self) {
        let world = &self.world;
        world.write("cdk.tf.json", self.stack().to_string());
        world.write("sandbox_override.tf", world.sandbox.provider_block());
        world.write("provider.tf", "");
        world.write("versions.tf", "");
    }

    /// The synthesized JSON, less its backend: the harness keeps state in the usual file.
    fn stack(&self) -> Value {
        let text = self.world.read("app/cdktf.out/stacks/spark/cdk.tf.json");
        let mut stack: Value = serde_json::from_str(&text).unwrap();
        stack["terraform"]
            .as_object_mut()
            .unwrap()
            .remove("backend");
        stack
    }
}

#[test]
fn the_typescript_stack_applies_and_imports() {
    const POOL: &str = "databricks_instance_pool.warm";
    let example = Example::generate("typescript");
    let world = &example.world;

    // The app's command type-checks the stack before it runs it.
    example.run("cdktf", &["synth"]);
    example.use_stack();
    world.init();
    world.apply("");
    let state = world.state();
    let expected = [
        "data.databricks_spark_version.lts",
        "databricks_cluster.etl",
        "databricks_cluster_policy.small",
        POOL,
        "dataproc_cluster.reports",
        "emr_cluster.batch",
        "emr_instance_fleet.spot",
    ];
    assert_eq!(state.addresses(), expected);
    assert_eq!(state.output("masters"), json!(["reports-m"]));

    let schema = world.run(&["providers", "schema", "-json"]).json();
    let ours = &schema["provider_schemas"]["terraform.local/local/sparkfleet"];
    let field = &ours["resource_schemas"]["databricks_instance_pool"]["block"]["attributes"];
    let description = field["min_idle_instances"]["description"].as_str().unwrap();
    let first_sentence = description.split_inclusive(". ").next().unwrap().trim();
    let bindings = world.read("app/.gen/providers/sparkfleet/databricks-instance-pool/index.ts");
    assert!(
        bindings.contains(&format!("* {first_sentence}")),
        "{description}"
    );

    world.run(&["state", "rm", POOL]).succeeded();
    world.set_env("EXISTING_POOL_ID", state.id(POOL));
    example.run("cdktf", &["synth", "--app", "node build/main.js"]);
    example.use_stack();
    assert!(world.apply("").writes().is_empty());
    assert_eq!(world.state().id(POOL), state.id(POOL));
}

#[test]
fn the_python_stack_synthesizes_a_config_that_plans() {
    let example = Example::generate("python");
    example.run("mypy", &["--strict", "--follow-imports=silent", "main.py"]);
    example.run("cdktf", &["synth"]);
    example.use_stack();

    example.world.init();
    let plan = example.world.plan("");
    assert_eq!(plan.action("databricks_instance_pool.warm"), Action::Create);
    assert_eq!(plan.action("databricks_cluster.etl"), Action::Create);
}

#[test]
fn the_tests_use_the_versions_that_the_examples_name() {
    let read = |path| fs::read_to_string(repository(path)).unwrap();
    let packages =
        |path| serde_json::from_str::<Value>(&read(path)).unwrap()["dependencies"].take();

    let tested = packages("scripts/package.json");
    let named = packages("examples/cdktf/typescript/package.json");
    for (name, version) in named.as_object().unwrap() {
        assert_eq!(&tested[name], version, "{name}");
    }
    for line in read("examples/cdktf/python/requirements.txt").lines() {
        assert!(read("scripts/requirements.txt").contains(line), "{line}");
    }
}

#[test]
fn json_from_the_prebuilt_databricks_bindings_applies_once_it_names_our_provider() {
    for bindings in ["databricks-bindings-9", "databricks-bindings-15"] {
        let world = World::new();
        let mut node = world.command(tool("bin/node"));
        node.env("NODE_PATH", tool("node/node_modules"));
        node.arg(repository("tests/scenarios/cdktf/prebuilt.cjs"));
        let resources = Output::of(node.arg(bindings)).succeeded().json();
        world.write("cdk.tf.json", json!({"resource": resources}).to_string());

        let apply = world.apply("");
        let pool = apply.body("instance-pools/create");
        assert_eq!(pool["disk_spec"]["disk_size"], 100);
        assert_eq!(pool["preloaded_docker_images"][0]["url"], "example/spark:1");
        assert_eq!(apply.bodies("clusters/create").len(), 2);
        let libraries = &apply.body("libraries/install")["libraries"];
        assert_eq!(libraries.as_array().unwrap().len(), 2);
    }
}
