//! Where a cluster or its fleet was last seen.
//!
//! EMR says "not valid" of a cluster that has left its history, and also of one in another account
//! or region. Only the first is gone.

use serde::{Deserialize, Serialize};

use crate::emr::client::{Client, ClusterRef};
use crate::engine::{Note, Op, Result};

#[derive(Serialize, Deserialize)]
struct Place {
    /// State lacks it where the config writes `region = ""`.
    region: String,
    account: Option<String>,
}

impl Note for Place {
    const KEY: &'static str = "place";
}

/// The cluster in `region`, or else where it was last seen, or else in the provider's region.
pub async fn locate(
    client: &Client,
    op: &Op,
    id: &str,
    region: Option<&str>,
) -> Result<ClusterRef> {
    let noted = op.recall::<Place>()?.map(|place| place.region);
    Ok(ClusterRef {
        region: client.region(op, region.or(noted.as_deref())).await?,
        id: id.to_owned(),
    })
}

/// Notes that the object is where our calls go, unless its account is known already.
pub async fn note(client: &Client, op: &Op, region: &str) -> Result<()> {
    let account = match noted_account(op)? {
        Some(account) => Some(account),
        None => client.account(op, region).await?.map(Into::into),
    };
    let region = region.to_owned();
    op.remember(&Place { region, account });
    Ok(())
}

/// Fails if a cluster that EMR does not know may be running elsewhere.
pub async fn accept_absence(client: &Client, op: &Op, cluster: &ClusterRef) -> Result<()> {
    let region = &cluster.region;
    let in_words = |account: &str| format!("AWS account {account}, region {region}");
    if let Some(seen_in) = noted_account(op)?
        && let Some(searched) = client.account(op, region).await?
    {
        return op.accept_absence(&in_words(searched), Some(&in_words(&seen_in)));
    }
    op.accept_absence(
        &format!("region {region} of the provider's AWS account"),
        None,
    )
}

pub fn unknown_cluster(ClusterRef { id, region }: &ClusterRef) -> String {
    format!(
        "EMR knows no cluster {id} in region {region}. It says that of a cluster that ended over \
         two months ago, and of one in another region or account."
    )
}

fn noted_account(op: &Op) -> Result<Option<String>> {
    Ok(op.recall::<Place>()?.and_then(|place| place.account))
}
