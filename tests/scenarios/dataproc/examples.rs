//! The examples, applied as they are.

use serde_json::json;

use super::PARENT;
use crate::harness::{World, repository};

fn example(path: &str) -> String {
    let text = std::fs::read_to_string(repository(&format!("examples/{path}"))).unwrap();
    text.replace("projects/example/regions/us-central1", PARENT)
        .replace("\"example\"", "\"sandbox-project\"")
}

#[test]
fn the_examples_apply_and_import() {
    let world = World::new();
    let resource = example("resources/dataproc_cluster/resource.tf");
    world.apply(&(example("dataproc-high-availability/main.tf") + &resource));
    assert_eq!(
        world.state().output("masters"),
        json!(["warehouse-m-0", "warehouse-m-1", "warehouse-m-2"])
    );

    let query = example("list-resources/dataproc_cluster/list-resource.tfquery.hcl");
    assert_eq!(world.query(&query, &[]).found().len(), 1);

    let reading = resource + &example("data-sources/dataproc_master_config/data-source.tf");
    for import in ["import-by-string-id.tf", "import-by-identity.tf"] {
        world.forget_state();
        let config = example(&format!("resources/dataproc_cluster/{import}")) + &reading;
        assert!(world.apply(&config).writes().is_empty());
        assert_eq!(world.state().output("master_names"), json!(["reports-m"]));
    }
}
