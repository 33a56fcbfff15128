//! Only our own libraries are managed, and only a swap of versions restarts.

use sparkfleet::sandbox::{Fault, Reply, When};

use super::*;

#[test]
fn libraries_come_and_go_without_a_restart_and_others_are_left_alone() {
    let world = workspace();
    world.apply(&etl(&pypi("tqdm")));
    world.call(
        "libraries/install",
        "etl",
        json!({"libraries": [{"pypi": {"package": "theirs"}}]}),
    );
    world.plan(&etl(&pypi("tqdm"))).assert_empty();

    let apply = world.apply(&etl(&pypi("rich")));

    assert!(apply.warnings().is_empty());
    assert_eq!(
        apply.write_operations(),
        ["libraries/uninstall", "libraries/install"]
    );
    assert_eq!(
        world.packages("etl"),
        [
            "tqdm UNINSTALL_ON_RESTART",
            "theirs INSTALLED",
            "rich INSTALLED"
        ]
    );
    let lingering = world.state().attributes(ETL)["lingering_libraries"].take();
    let [entry]: [String; 1] = serde_json::from_value(lingering).unwrap();
    assert!(
        entry.starts_with("pypi:") && !entry.contains("tqdm"),
        "{entry}"
    );
    assert_eq!(world.restarts("etl"), 0);
}

#[test]
fn a_new_version_uninstalls_restarts_and_installs() {
    let world = workspace();
    world.apply(&etl(&pypi("tqdm==1")));
    world.set_pace(NOTICEABLE);

    let plan = world.plan(&etl(&pypi("TQDM==2")));
    plan.warnings()
        .expect(&["will restart cluster \"etl\"", "Because of: library."]);

    let apply = plan.apply();
    assert_eq!(
        apply.write_operations(),
        [
            "libraries/uninstall",
            "clusters/restart",
            "libraries/install"
        ]
    );
    assert_eq!(world.packages("etl"), ["TQDM==2 INSTALLED"]);
}

#[test]
fn a_version_removed_by_an_earlier_apply_still_counts() {
    let world = workspace();
    world.apply(&etl(&pypi("tqdm==1")));
    world.apply(&etl(""));

    assert_no_restart_warning(&world.plan(&etl(&pypi("tqdm==1"))));
    let apply = world.apply(&etl(&pypi("tqdm==2")));

    apply.warnings().expect(&["will restart cluster \"etl\""]);
    assert_eq!(world.packages("etl"), ["tqdm==2 INSTALLED"]);
    assert_eq!(
        world.state().attributes(ETL)["lingering_libraries"],
        json!([])
    );
}

#[test]
fn a_library_uninstalled_from_outside_is_installed_again() {
    let world = workspace();
    world.apply(&etl(&pypi("tqdm")));
    world.call(
        "libraries/uninstall",
        "etl",
        json!({"libraries": [{"pypi": {"package": "tqdm"}}]}),
    );

    let apply = world.apply(&etl(&pypi("tqdm")));

    assert_eq!(apply.write_operations(), ["libraries/install"]);
}

#[test]
fn a_failed_library_is_an_error_and_is_planned_again() {
    let world = workspace();
    world.apply(&etl(""));
    let config = etl(&(pypi("does-not-exist") + &pypi("tqdm")));

    let apply = world.apply_error(&config);

    apply
        .errors()
        .expect(&["pypi:does-not-exist", "could not be found"]);
    assert_eq!(
        world.packages("etl"),
        ["does-not-exist UNINSTALL_ON_RESTART", "tqdm INSTALLED"]
    );
    assert!(!world.plan(&config).is_empty());
    world.plan(&etl(&pypi("tqdm"))).assert_empty();
}

#[test]
fn a_library_that_fails_after_the_apply_earns_a_warning() {
    let world = workspace();
    let config = etl(&format!("no_wait = true\n{}", pypi("does-not-exist")));
    world.apply(&config);

    world
        .plan(&config)
        .warnings()
        .expect(&["pypi:does-not-exist is not working", "could not be found"]);
}

#[test]
fn an_unknown_repository_of_an_installed_package_may_restart() {
    let world = workspace();
    world.apply(&etl(&pypi("tqdm==1")));
    let source = "resource \"terraform_data\" \"index\" { input = \"https://pypi.example.com\" }\n";
    let moved =
        "library {\npypi {\npackage = \"tqdm==1\"\nrepo = terraform_data.index.output\n}\n}\n";

    let plan = world.plan(&(etl(moved) + source));

    assert_eq!(
        restart_warnings(&plan),
        ["This plan may restart cluster \"etl\""]
    );
    plan.apply();
    assert_eq!(world.restarts("etl"), 1);
}

#[test]
fn an_unknown_library_may_restart_only_if_another_leaves() {
    let world = workspace();
    world.apply(&etl(&pypi("tqdm==1")));
    let source = "resource \"terraform_data\" \"pin\" { input = \"tqdm==2\" }\n";
    let unknown = "library {\npypi { package = terraform_data.pin.output }\n}\n";

    assert_no_restart_warning(&world.plan(&(etl(&(pypi("tqdm==1") + unknown)) + source)));

    let plan = world.plan(&(etl(unknown) + source));
    assert_eq!(
        restart_warnings(&plan),
        ["This plan may restart cluster \"etl\""]
    );
    plan.apply();
    assert_eq!(world.packages("etl"), ["tqdm==2 INSTALLED"]);
}

#[test]
fn only_the_clusters_own_route_can_say_that_it_is_gone() {
    let world = workspace();
    let config = etl(&pypi("tqdm"));
    world.apply(&config);
    let message = format!("Cluster {} does not exist", world.id("etl"));
    let lag = Fault::Reply(Reply::json(
        400,
        json!({"error_code": "INVALID_PARAMETER_VALUE", "message": message}),
    ));

    world
        .sandbox
        .inject(When::path("libraries").times(2), lag.clone());
    world.plan(&config).assert_empty();

    world.sandbox.inject(When::path("libraries").always(), lag);
    let apply = world.apply_error(&config);
    apply
        .errors()
        .expect(&["exists, but its libraries cannot be read"]);
    assert_no_writes(&apply);
    assert_eq!(world.state().addresses(), [ETL]);
}

#[test]
fn a_sensitive_address_is_in_no_plan_warning_or_error() {
    let world = workspace();
    let variable = "variable \"key\" {\nsensitive = true\ndefault = \"k3y-material\"\n}\n";
    let wheel = |name: &str| {
        format!("library {{ whl = \"https://files.example.com/${{var.key}}/{name}.whl\" }}\n")
    };
    let config = |body: &str| etl(body) + variable;
    world.apply(&config(&wheel("app")));
    world.apply(&config(""));

    let destroy = world.plan_with(&config(""), &["-destroy"]).text();
    assert!(
        destroy.contains("\"whl:") && !destroy.contains("k3y"),
        "{destroy}"
    );

    let failing = wheel("does-not-exist");
    let error = world.apply_error(&config(&failing));
    error
        .errors()
        .expect(&["whl:[address]", "could not be found"]);
    assert!(!error.errors().only().mentions("k3y"));
}
