//! A member, an enum value or a state that we do not know never fails a read, causes a diff or is
//! erased by our edit.

use std::collections::BTreeSet;

use futures_util::StreamExt;
use serde_json::json;
use sparkfleet::engine::{Call, Catalog};
use sparkfleet::model::{Value, json};
use sparkfleet::sandbox::dataproc::Dataproc;
use sparkfleet::sandbox::{Options, Sandbox};
use tokio::runtime::Builder;

use super::driver::{self, Driver};
use super::generator::{self, Generator};
use super::newer_cloud::{NewerCloud, Novelty};
use super::{AT_ONCE, Case, isolated, test_each_resource};
use crate::harness::Action;
use crate::trials::{self, Kind, assert_same};

test_each_resource!(new_members_change_nothing_and_outlast_an_edit);
test_each_resource!(new_values_and_states_change_nothing);

/// The quick selection has one field of each block, so that every object of a reply is met.
fn for_each_block(kind: Kind, purpose: &str, property: impl Fn(Generator) + Sync) {
    let mut fields = generator::settable_fields(kind);
    trials::rng((kind, purpose)).shuffle(&mut fields);
    let mut blocks = BTreeSet::new();
    fields.retain(|field| {
        let block = field.rsplit_once('.').map(|(block, _)| block.to_owned());
        blocks.insert(block) || trials::is_whole()
    });
    let case = |field| Case {
        kind,
        field,
        round: 1,
    };
    let cases: Vec<_> = fields.into_iter().map(case).collect();
    trials::run_all(&cases, AT_ONCE, |case| {
        property(Generator::new(case, purpose));
    });
}

fn new_members_change_nothing_and_outlast_an_edit(kind: Kind) {
    for_each_block(kind, "members", |mut generator| {
        let mut driver = generator.driver();
        let cloud = NewerCloud::over(&driver.sandbox, Novelty::Members, generator.rng.u64(..));
        let written = generator.config(&driver);
        driver.apply(&written).unwrap();
        assert!(cloud.replies_changed() > 0);
        assert_is_listed(kind, &driver);

        let edited = edit(kind, &mut driver, &written);
        assert_eq!(cloud.erased(), [""; 0], "erased by the edit to {edited}");
        assert_imports(&mut driver);
        driver.destroy();
    });
}

fn new_values_and_states_change_nothing(kind: Kind) {
    for_each_block(kind, "values", |mut generator| {
        let mut driver = generator.driver();
        let cloud = NewerCloud::over(&driver.sandbox, Novelty::None, generator.rng.u64(..));
        let written = generator.config(&driver);
        driver.apply(&written).unwrap();
        let applied = driver.stored.clone();

        for novelty in [Novelty::UnsentValues, Novelty::States] {
            cloud.switch_to(novelty);
            driver.stored = applied.clone();
            driver.refresh();
            let plan = driver.plan(&written).unwrap();
            let story = format!("with {novelty:?}, under {written}");
            let [planned, stored] = [&plan.planned, &driver.stored].map(|it| (&it.state).into());
            assert_same(&planned, &stored, &story);
            assert_eq!(plan.action, Action::NoOp, "{story}");
            assert_is_listed(kind, &driver);
        }
        // A policy has no enum and no state.
        assert!(cloud.replies_changed() > 0 || kind == Kind::Policy);
        assert_imports(&mut driver);

        // A value that differs from a written one is drift, so these come in by an import.
        cloud.switch_to(Novelty::Values);
        let generated = assert_imports(&mut driver);
        // An import brings no secrets, and an edit would need them.
        if has_secrets(kind, &written) {
            return;
        }
        let edited = edit(kind, &mut driver, &generated);
        assert_eq!(cloud.erased(), [""; 0], "erased by the edit to {edited}");
    });
}

fn has_secrets(kind: Kind, config: &Value) -> bool {
    let mut has_secrets = false;
    kind.schema()
        .each_object(&mut config.clone(), &mut |block, object| {
            let mut secrets = block.fields.iter().filter(|field| field.is_secret());
            has_secrets |= secrets.any(|field| !object.get(&field.name).is_null());
        });
    has_secrets
}

/// Returns the generated config.
fn assert_imports(driver: &mut Driver) -> Value {
    driver.sandbox.clear_log();
    driver.import();
    let generated = driver.generated_config();
    let applied = driver.apply(&generated);
    applied.unwrap_or_else(|refusal| panic!("{refusal}\nunder the generated {generated}"));
    let writes = driver.sandbox.writes().into_iter();
    let writes: Vec<_> = writes.map(|sent| sent.operation).collect();
    assert_eq!(writes, [""; 0], "sent under the generated {generated}");
    generated
}

fn assert_is_listed(kind: Kind, driver: &Driver) {
    let resource = driver::configured(kind, &driver.sandbox.url());
    let mut filter = Value::object();
    if kind == Kind::Dataproc {
        for name in ["project", "region"] {
            filter.set(name, driver.stored.state.get(name).clone());
        }
    }
    let call = Call::default();
    let found: Vec<_> = block_on(async {
        let found = resource.list(&call, &filter, usize::MAX, true).await;
        found.map(|it| it.state.get("id").clone()).collect().await
    });
    let diagnostics = call.take_diagnostics();
    assert!(!diagnostics.has_errors(), "{diagnostics:?}");
    assert!(found.contains(driver.stored.state.get("id")), "{found:?}");
}

/// Applies a change that replaces a whole object or list in the cloud, and returns the new config.
fn edit(kind: Kind, driver: &mut Driver, config: &Value) -> Value {
    let mut config = config.clone();
    match kind {
        Kind::Pool => config.set("instance_pool_name", "renamed"),
        Kind::Cluster => config.set("cluster_name", "renamed"),
        Kind::Policy => config.set("name", "renamed"),
        Kind::Fleet => {
            let mut added = Value::object();
            added.set("instance_type", "c5.xlarge");
            let types = config.get("instance_type_configs").items().iter().cloned();
            let types = Value::blocks(types.chain([added]));
            config.set("instance_type_configs", types);
        }
        Kind::EmrCluster => config.set("tags", Value::from_iter([("edited", "yes".into())])),
        Kind::Dataproc => {
            let mut labels = config.get("labels").or(&Value::object()).clone();
            labels.set("edited", "yes");
            config.set("labels", labels);
            let lifecycle = config
                .get_mut("cluster_config")
                .and_then(|it| it.items_mut().first_mut()?.get_mut("lifecycle_config"))
                .and_then(|it| it.items_mut().first_mut());
            if let Some(lifecycle) = lifecycle {
                lifecycle.set("idle_delete_ttl", "5h");
            }
        }
    }
    let config = driver.schema().sorted(config);
    driver.sandbox.clear_log();
    let plan = driver.apply(&config);
    let plan = plan.unwrap_or_else(|refusal| panic!("{refusal}\nin the edit to {config}"));
    assert_eq!(plan.action, Action::Update, "the edit to {config}");
    assert!(!driver.sandbox.writes().is_empty(), "{config}");
    config
}

#[test]
fn data_sources_answer_whatever_is_new() {
    isolated(|| {
        let sandbox = Sandbox::start(Options::default()).unwrap();
        let cluster = json!({"clusterName": "etl", "config": {}});
        sandbox
            .with(|dataproc: &mut Dataproc, context| dataproc.create(&cluster, context))
            .unwrap();
        for name in driver::catalog(&sandbox.url()).data_sources.into_keys() {
            let answer_with = |novelty| {
                let cloud = NewerCloud::over(&sandbox, novelty, trials::rng(name).u64(..));
                let answer = ask(&driver::catalog(&sandbox.url()), name);
                assert!(novelty != Novelty::Members || cloud.replies_changed() > 0);
                answer
            };
            let today = answer_with(Novelty::None);
            for novelty in [Novelty::Members, Novelty::States] {
                assert_same(
                    &answer_with(novelty),
                    &today,
                    format!("{name}, {novelty:?}"),
                );
            }
            // An answer may quote a new value.
            assert_eq!(
                answer_with(Novelty::UnsentValues)["id"],
                today["id"],
                "{name}"
            );
        }
    });
}

fn ask(catalog: &Catalog, name: &str) -> serde_json::Value {
    let (source, call) = (&catalog.data_sources[name], Call::default());
    let query = json::from_state(
        source.schema(),
        &json!({"cluster": "etl", "name": "Personal Compute"}),
    )
    .unwrap();
    let answer = block_on(source.answer(&call, &query));
    let answer = answer.unwrap_or_else(|| panic!("{name}: {:?}", call.take_diagnostics()));
    (&answer).into()
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = Builder::new_current_thread().enable_all().build();
    runtime.unwrap().block_on(work)
}
