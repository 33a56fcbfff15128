//! Policies that exist already: the data source, generated config and the official provider's state.

use sparkfleet::sandbox::databricks::BUILT_IN_POLICY;

use super::*;

#[test]
fn the_data_source_finds_a_policy_by_its_exact_name() {
    let world = workspace();
    let id = create(
        &world,
        json!({"name": "small", "definition": "{ }", "max_clusters_per_user": 3}),
    );
    let find = |label: &str, name: &str| {
        format!(
            "data \"databricks_cluster_policy\" {label:?} {{\nprovider = sparkfleet\nname = {name:?}\n}}\n"
        )
    };
    world.apply(&(find("own", "small") + &find("stock", "Personal Compute")));

    let [own, stock] = ["own", "stock"].map(|label| {
        let address = format!("data.databricks_cluster_policy.{label}");
        world.state().attributes(&address)
    });
    assert_eq!([&own["id"], &own["definition"]], [&id, "{ }"]);
    assert_eq!(own["max_clusters_per_user"], 3);
    assert_eq!([&own["is_default"], &stock["is_default"]], [false, true]);
    assert_eq!(stock["policy_family_id"], "personal-vm");
    assert_eq!(parsed(&stock["definition"])["num_workers"]["value"], 0);

    let errors = world
        .plan_error(&(find("own", "Small") + &find("stock", "large")))
        .errors();
    errors.expect(&["\"Small\"", "One is named \"small\""]);
    errors.expect(&["\"large\"", "CAN USE"]);
}

#[test]
fn a_query_generates_config_that_imports_with_no_change() {
    let world = workspace();
    let libraries = json!([{"maven": {"coordinates": "a:b:1"}}]);
    let rules = at_most(4).to_string();
    create(
        &world,
        json!({"name": "small", "definition": rules, "libraries": libraries}),
    );
    let list = "list \"databricks_cluster_policy\" \"all\" {\nprovider = sparkfleet\n}\n";

    let found = world
        .query(list, &["-generate-config-out=generated.tf"])
        .found();

    assert_eq!(found[0]["identity"]["policy_id"], BUILT_IN_POLICY);
    assert_eq!(found[1]["display_name"], "small");
    let generated = world.read("generated.tf");
    assert!(generated.contains("maxValue") && generated.contains("a:b:1"));
    assert!(!generated.contains("all-purpose"), "{generated}");
    assert_eq!(world.apply("").write_operations(), [""; 0]);
    assert_eq!(world.state().addresses().len(), 2);
}

#[test]
fn official_state_of_both_versions_is_taken_over_with_an_empty_plan() {
    let world = workspace();
    let rules = at_most(4).to_string();
    let own = json!({"name": "small", "definition": rules, "libraries": [{"jar": "a.jar"}]});
    let derived = json!({
        "name": "derived",
        "description": "Ours",
        "policy_family_id": "personal-vm",
        "policy_family_definition_overrides": rules,
    });
    let stored = [(0, own), (1, derived)].map(|(version, policy)| {
        let id = create(&world, policy);
        let mut attributes = json!({
            "id": id,
            "description": "",
            "max_clusters_per_user": 0,
            "policy_family_id": "",
            "policy_family_definition_overrides": "",
            "provider_config": [{"workspace_id": "1001"}],
        });
        for (name, value) in live(&world, &id).as_object().unwrap() {
            attributes[name] = value.clone();
        }
        if let Some(library) = attributes.pointer_mut("/libraries/0") {
            *library = json!({"jar": "a.jar", "whl": "", "pypi": [], "provider_config": []});
        }
        json!({
            "mode": "managed",
            "type": "databricks_cluster_policy",
            "name": attributes["name"],
            "provider": "provider[\"registry.terraform.io/databricks/databricks\"]",
            "instances": [{"schema_version": version, "attributes": attributes}],
        })
    });
    world.seed_state(json!(stored));
    let config = policy(
        "small",
        &(definition(at_most(4)) + "libraries { jar = \"a.jar\" }"),
    ) + &policy(
        "derived",
        &(overriding(at_most(4)) + "description = \"Ours\""),
    );
    world.replace_provider("databricks/databricks");

    world.plan(&config).assert_empty();
}
