//! A cluster as the official provider stores it.

use super::kept::{DELTA_PREVIEW, SPARK_CONF, hidden_fields};
use super::spec::Cluster;
use super::{picks, pooled};
use crate::databricks::CLOUD_BLOCKS;
use crate::databricks::tree::take_at;
use crate::model::{Block, Value};

/// Takes out of the official provider's state what Databricks may have filled in by itself.
pub fn drop_filled_in(state: &mut Value) {
    let is_pooled = !state.get("instance_pool_id").is_null();
    for field in hidden_fields() {
        if picks::PLACEMENT.contains(&field) || (is_pooled && pooled::is_placement(field)) {
            take_at(state, field);
        }
    }
    for name in CLOUD_BLOCKS {
        let Some(cloud) = Block::of::<Cluster>()
            .field(name)
            .and_then(|field| field.nested())
        else {
            continue;
        };
        let rest = cloud
            .block
            .without(state.get(name).first(), |field, value| {
                field.implied() == value
            });
        state.set(name, Value::blocks((!rest.is_empty()).then_some(rest)));
    }
    let mut entries = vec![(SPARK_CONF, DELTA_PREVIEW)];
    if state.get("is_single_node").as_bool() == Some(true) {
        entries.extend([
            (SPARK_CONF, "spark.master"),
            (SPARK_CONF, "spark.databricks.cluster.profile"),
            ("custom_tags", "ResourceClass"),
        ]);
    }
    for (name, key) in entries {
        let mut map = state.take(name);
        map.take(key);
        state.set(name, (!map.is_empty()).then_some(map));
    }
}
