//! Once an import has been applied, the object behaves as one that we created.

use serde_json::{Value as Json, json};
use sparkfleet::model::Value;

use super::driver::Driver;
use super::generator::Generator;
use super::{for_each_field, test_each_resource};
use crate::trials::{Kind, assert_same};

/// No reply shows these, and nearly every object could have one. To end each adoption for their
/// sake would put an update into every import, so a first value is taken on trust, with a warning.
const TRUSTED_UNTIL_AN_APPLY: [(Kind, &str); 3] = [
    // To send it is to replace the pool, which may have that very fleet.
    (Kind::Pool, "instance_pool_fleet_attributes"),
    // EMR cannot change these two, so there is no request to miss.
    (Kind::Fleet, "name"),
    (Kind::Fleet, "launch_specifications"),
];

test_each_resource!(an_edit_after_an_import_sends_what_it_does_after_a_create);

fn an_edit_after_an_import_sends_what_it_does_after_a_create(kind: Kind) {
    let sent = for_each_field(kind, 2, |case| {
        let mut generator = Generator::new(case, "adoption");
        let (mut created, mut imported) = (generator.driver(), generator.driver());
        let [a, b] = generator.pair(&created);
        let mut trusted = TRUSTED_UNTIL_AN_APPLY
            .iter()
            .filter(|(own, _)| *own == kind);
        if trusted.any(|(_, field)| a.get(field) != b.get(field)) {
            return false;
        }
        created.apply(&a).unwrap();
        imported.apply(&a).unwrap();
        imported.import();
        imported.apply(&a).unwrap();

        let [expected, found] = [created, imported].map(|driver| writes_of(driver, &b));
        assert_same(&found, &expected, format!("A {a}\nB {b}"));
        expected != json!([])
    });
    let edits = sent.iter().filter(|sent| **sent).count();
    assert!(crate::trials::is_narrowed() || edits * 3 > sent.len());
}

fn writes_of(mut driver: Driver, config: &Value) -> Json {
    driver.sandbox.clear_log();
    let uuid = driver
        .stored
        .state
        .get("cluster_uuid")
        .as_str()
        .map(String::from);
    // An edit that the cloud will not take must end alike too, which the requests show.
    let _refusal = driver.apply(config);
    let writes = driver.sandbox.writes().into_iter().map(|sent| {
        let mut body = sent.request.json.clone();
        if let Some(members) = body.as_object_mut() {
            members.remove("idempotency_token");
            members.remove("requestId");
            if let Some(Json::Array(tags)) = members.get_mut("Tags") {
                tags.retain(|tag| tag["Key"] != "sparkfleet:launch");
            }
        }
        let body = body
            .to_string()
            .replace(uuid.as_deref().unwrap_or("[uuid]"), "[uuid]");
        json!([sent.operation, serde_json::from_str::<Json>(&body).unwrap()])
    });
    writes.collect()
}
