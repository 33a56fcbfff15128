//! Steps are appended, and never read back.

use super::*;

const ADD_STEPS: &str = "AddJobFlowSteps";

fn with_steps(names: &[&str]) -> String {
    let steps: String = names.iter().map(|name| step(name)).collect();
    cluster(&format!("{MASTER_GROUP}{steps}"))
}

/// The names of our steps that the cluster has taken, oldest first.
fn taken(world: &World) -> Vec<String> {
    let (mut names, mut input) = (Vec::new(), json!({"ClusterId": world.state().id(CLUSTER)}));
    loop {
        let mut page = call(world, "ListSteps", input.clone());
        let steps = page["Steps"].as_array().unwrap().iter();
        names.extend(steps.map(|it| it["Name"].as_str().unwrap().to_owned()));
        match page["Marker"].take() {
            Value::Null => {
                return names
                    .into_iter()
                    .rev()
                    .filter(|it| it != "theirs")
                    .collect();
            }
            marker => input["Marker"] = marker,
        }
    }
}

#[test]
fn a_new_step_is_appended_a_removed_one_is_forgotten_and_an_edit_replaces() {
    let world = World::new();
    world.apply(&with_steps(&["a"]));
    add_foreign_steps(&world, &world.state().id(CLUSTER), 200);
    let refresh = world.plan(&with_steps(&["a"]));
    refresh.assert_empty();
    assert!(refresh.bodies("ListSteps").is_empty());

    assert_eq!(
        world
            .apply(&with_steps(&["a", "b", "c"]))
            .write_operations(),
        [ADD_STEPS]
    );
    assert_eq!(
        world.apply(&with_steps(&["c", "d"])).write_operations(),
        [ADD_STEPS]
    );
    assert_eq!(taken(&world), ["a", "b", "c", "d"]);

    let edited = with_steps(&["c", "d"]).replacen("\"run\"", "\"rerun\"", 1);
    for config in [edited, with_steps(&["d", "c"])] {
        world
            .plan(&config)
            .warnings()
            .expect(&["will replace", "step", "append"]);
    }
    let concurrent = with_steps(&["c", "d"]).replace(
        MASTER_GROUP,
        &format!("{MASTER_GROUP}step_concurrency_level = 2\n"),
    );
    let stopping = step("e").replace("CONTINUE", "CANCEL_AND_WAIT");
    let concurrent = format!(
        "{}{stopping}}}",
        concurrent.trim_end().strip_suffix('}').unwrap()
    );
    world
        .plan_error(&concurrent)
        .errors()
        .expect(&["action_on_failure", "CONTINUE"]);

    assert!(world.apply(&with_steps(&[])).writes().is_empty());
}

#[test]
fn steps_may_be_blocks_dynamic_blocks_or_a_list() {
    let world = World::new();
    world.apply(&with_steps(&["a"]));
    let dynamic = r#"dynamic "step" {
        for_each = ["a"]
        content {
          name              = step.value
          action_on_failure = "CONTINUE"
          hadoop_jar_step {
            jar  = "command-runner.jar"
            args = ["run", step.value]
          }
        }
    }"#;
    world
        .plan(&cluster(&format!("{MASTER_GROUP}{dynamic}")))
        .assert_empty();
    let list = r#"step = [{
        name              = "a"
        action_on_failure = "CONTINUE"
        hadoop_jar_step   = [{ jar = "command-runner.jar", args = ["run", "a"], main_class = "", properties = {} }]
    }]"#;
    assert!(
        world
            .apply(&cluster(&format!("{MASTER_GROUP}{list}")))
            .writes()
            .is_empty()
    );
}

#[test]
fn a_step_whose_reply_is_lost_runs_once() {
    let world = World::new();
    world.apply(&with_steps(&["a"]));
    world
        .sandbox
        .inject(When::operation(ADD_STEPS), Fault::LostReply);
    world.apply(&with_steps(&["a", "a"]));
    assert_eq!(taken(&world), ["a", "a"]);

    // The search fails too, so the next apply makes it, through a scheduler's later steps.
    world
        .sandbox
        .inject(When::operation(ADD_STEPS), Fault::LostReply);
    let denied = refusal("AccessDeniedException", "Not now");
    world
        .sandbox
        .inject(When::operation("ListSteps").nth(2), denied);
    world
        .apply_error(&with_steps(&["a", "a", "b"]))
        .errors()
        .expect(&["looks for them first"]);
    add_foreign_steps(&world, &world.state().id(CLUSTER), 120);
    world.apply(&with_steps(&["a", "a", "b", "c"]));
    assert_eq!(taken(&world), ["a", "a", "b", "c"]);
}

#[test]
fn after_an_import_the_written_steps_count_as_run_and_later_ones_are_sent() {
    for written in [&[][..], &["a"]] {
        let world = World::new();
        world.try_apply(&with_steps(written)).succeeded();
        let import = import_block(CLUSTER, &world.state().id(CLUSTER));
        world.forget_state();
        assert!(
            world
                .apply(&(import + &with_steps(written)))
                .writes()
                .is_empty()
        );
        let longer = [written, &["b"]].concat();
        world.apply(&with_steps(&longer));
        assert_eq!(taken(&world), longer);
    }
}

#[test]
fn a_step_in_place_of_another_is_appended() {
    let world = World::new();
    world.try_apply(&with_steps(&["a"])).succeeded();
    for names in [&["b"][..], &["b", "c"], &["b", "d"]] {
        let apply = world.try_apply(&with_steps(names)).succeeded();
        assert_eq!(apply.write_operations(), [ADD_STEPS]);
    }
    assert_eq!(taken(&world), ["a", "b", "c", "d"]);
}

#[test]
fn what_was_ignored_at_an_import_is_not_sent_when_it_no_longer_is() {
    let world = World::new();
    let config = |names: &[&str], more: &str| {
        let steps: String = names.iter().map(|name| step(name)).collect();
        let logins = "realm = \"R\"\nkdc_admin_password = \"kdc-secret\"\n\
            ad_domain_join_user = \"joiner\"\nad_domain_join_password = \"ad-secret\"";
        let kerberos = block("kerberos_attributes", logins);
        cluster(&format!(
            "{MASTER_GROUP}additional_info = \"{{}}\"\n{kerberos}{steps}{more}"
        ))
    };
    world.try_apply(&config(&["a"], "")).succeeded();
    let import = import_block(CLUSTER, &world.state().id(CLUSTER));
    world.forget_state();
    let ignoring = "lifecycle { ignore_changes = [step, additional_info, kerberos_attributes] }";
    world.apply(&(import + &config(&["a"], ignoring)));

    let dropped = world.apply(&config(&["a", "b"], ""));
    assert_eq!(dropped.write_operations(), [ADD_STEPS]);
    assert_eq!(taken(&world), ["a", "b"]);

    // From here on, each is an edit like any other.
    let edited = config(&["a", "b"], "").replace("\"{}\"", "\"[]\"");
    assert_eq!(world.plan(&edited).action(CLUSTER), Action::Replace);
    world.try_apply(&config(&[], "")).succeeded();
    world.try_apply(&config(&["a"], "")).succeeded();
    assert_eq!(taken(&world), ["a", "b", "a"]);
}
