use async_trait::async_trait;

use super::lifecycle::READ_LIMIT;
use super::{Call, Op, Result, planner};
use crate::model::{Block, Diagnostics, Node, Typed, Value, from_value, to_value};

#[async_trait]
pub trait DataSource: Send + Sync + 'static {
    const NAME: &'static str;
    /// The arguments, and the answers as computed fields.
    type Spec: Typed;

    /// Rules across fields.
    fn validate(_config: &Node, _problems: &mut Diagnostics) {}

    /// Returns `query` with its answers filled in.
    async fn read(&self, op: &Op, query: Self::Spec) -> Result<Self::Spec>;
}

/// A [`DataSource`] in terms of value trees.
#[async_trait]
pub trait DataSourceType: Send + Sync {
    fn schema(&self) -> &'static Block;
    fn check(&self, config: &Value) -> Diagnostics;
    async fn answer(&self, call: &Call, config: &Value) -> Option<Value>;
}

#[async_trait]
impl<D: DataSource> DataSourceType for D {
    fn schema(&self) -> &'static Block {
        Block::of::<D::Spec>()
    }

    fn check(&self, config: &Value) -> Diagnostics {
        planner::validate(self.schema(), config, D::validate)
    }

    async fn answer(&self, call: &Call, config: &Value) -> Option<Value> {
        let answer = ask(self, &call.op(READ_LIMIT), config).await;
        answer
            .map_err(|error| call.report(error.diagnostic(format!("Could not read {}", D::NAME))))
            .ok()
    }
}

async fn ask<D: DataSource>(source: &D, op: &Op, config: &Value) -> Result<Value> {
    let model = planner::Model::plain(source.schema());
    let query = from_value(&model.desired(config))?;
    let answer = planner::LiveValue::new(to_value(&source.read(op, query).await?)?);
    Ok(planner::fill(
        model.block,
        &planner::planned_create(model.block, config),
        &answer,
    ))
}
