//! `databricks_spark_version`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{fetch, is_on};
use crate::databricks::client::Workspace;
use crate::databricks::offers::RUNTIMES;
use crate::databricks::scope::ProviderConfig;
use crate::engine::{DataSource, Error, Op, Result};
use crate::model::rule;

pub struct SparkVersions(pub Arc<Workspace>);

/// Finds a Databricks Runtime for a cluster's `spark_version`. Editions that are not asked for,
/// such as ML, GPU and beta ones, are left out.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Wanted {
    /// The runtime's key, such as `16.4.x-scala2.12`.
    #[schemars(transform = rule().computed())]
    id: Option<String>,

    /// Takes the newest of several matches. If false, more than one match is an error.
    #[schemars(transform = rule().default_to(true))]
    latest: Option<bool>,

    /// Only runtimes with long-term support.
    long_term_support: Option<bool>,

    /// Only runtimes in beta.
    beta: Option<bool>,

    /// Only machine learning runtimes.
    ml: Option<bool>,

    /// Only runtimes for GPU nodes. These are machine learning runtimes, so set `ml` too.
    gpu: Option<bool>,

    /// Only genomics runtimes.
    genomics: Option<bool>,

    /// Only the older runtimes that have Photon in their key. Newer ones take `runtime_engine`.
    photon: Option<bool>,

    /// Only the older runtimes that were built separately for Arm nodes.
    graviton: Option<bool>,

    /// The start of the Scala version. Where a runtime comes for several, 2.12 is preferred.
    #[schemars(transform = rule().default_to("2.1"))]
    scala: Option<String>,

    /// The start of the Apache Spark version that the runtime includes, such as `3.5`.
    spark_version: Option<String>,

    /// Which workspace to ask.
    #[schemars(transform = rule().provider_only())]
    provider_config: Option<ProviderConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Offer {
    versions: Vec<Runtime>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Runtime {
    key: String,
    name: String,
}

#[async_trait]
impl DataSource for SparkVersions {
    const NAME: &'static str = "databricks_spark_version";
    type Spec = Wanted;

    async fn read(&self, op: &Op, wanted: Wanted) -> Result<Wanted> {
        let offer: Offer = fetch(&self.0, op, &wanted.provider_config, RUNTIMES).await?;
        let id = Some(wanted.choose(&offer.versions)?.key.clone());
        Ok(Wanted { id, ..wanted })
    }
}

impl Wanted {
    fn choose<'a>(&self, runtimes: &'a [Runtime]) -> Result<&'a Runtime> {
        let matches: Vec<_> = runtimes
            .iter()
            .filter(|runtime| self.accepts(runtime))
            .collect();
        let Some(newest) = matches.iter().max_by_key(|runtime| runtime.rank()) else {
            return Err(Error::failed(format!(
                "No runtime matches: none of the workspace's {} fits all the arguments. Loosen or remove some.",
                runtimes.len()
            )));
        };
        if !is_on(self.latest)
            && matches
                .iter()
                .any(|runtime| runtime.edition() != newest.edition())
        {
            let keys: Vec<_> = matches.iter().map(|runtime| runtime.key.as_str()).collect();
            let detail = format!(
                "Several runtimes match: {}. Narrow the arguments, or set latest = true.",
                keys.join(", ")
            );
            return Err(Error::failed(detail).at("latest"));
        }
        Ok(newest)
    }

    fn accepts(&self, Runtime { key, name }: &Runtime) -> bool {
        let marks = [
            (self.ml, "-ml-"),
            (self.genomics, "-hls-"),
            (self.gpu, "-gpu-"),
            (self.photon, "-photon-"),
            (self.graviton, "-aarch64-"),
        ];
        let spark = self.spark_version.as_deref().unwrap_or_default();
        key.contains(&format!(
            "-scala{}",
            self.scala.as_deref().unwrap_or_default()
        )) && !key.contains("apache-spark-")
            && marks
                .iter()
                .all(|(flag, mark)| is_on(*flag) == key.contains(mark))
            && is_on(self.beta) == name.contains("Beta")
            && (!is_on(self.long_term_support) || name.contains("LTS") || key.contains("-esr-"))
            && (spark.is_empty() || name.contains(&format!("Apache Spark {spark}")))
    }
}

impl Runtime {
    /// The key without its Scala version.
    fn edition(&self) -> &str {
        self.key.split("-scala").next().unwrap_or_default()
    }

    /// Major and minor version as numbers, since 9.1 is older than 16.4; then the preferred Scala.
    fn rank(&self) -> (Option<u32>, Option<u32>, bool) {
        let mut numbers = self.key.split(['.', '-']).map(|part| part.parse().ok());
        (
            numbers.next().flatten(),
            numbers.next().flatten(),
            self.key.ends_with("-scala2.12"),
        )
    }
}
