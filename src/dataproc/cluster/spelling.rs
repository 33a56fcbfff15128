//! When what the user wrote means the same as what Dataproc returns.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::engine::parse_duration;
use crate::model::Value;

const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";

/// Dataproc gives these to every VM, whatever else it is given.
const BASE_SCOPES: [&str; 3] = [
    "cloud.useraccounts.readonly",
    "devstorage.read_write",
    "logging.write",
];

pub fn last_segment(uri: &str) -> &str {
    uri.rsplit('/').next().unwrap_or(uri)
}

/// Whether an image is one of Dataproc's own.
pub fn is_stock_image(url: &str) -> bool {
    url.starts_with("https://www.googleapis.com/compute/v1/projects/cloud-dataproc/")
}

/// For zones, machine types and the like, which mean the same in any project.
pub fn same_name(written: &str, live: &str) -> bool {
    last_segment(written) == last_segment(live)
}

/// For networks and the like: a URL, a partial URI or a name. Every part that both give must match.
pub fn same_resource(written: &str, live: &str) -> bool {
    let mut parts = without_host(written)
        .rsplit('/')
        .zip(without_host(live).rsplit('/'));
    parts.all(|(written, live)| {
        written == live || is_project_number(written) != is_project_number(live)
    })
}

/// Of all the parts of a URI only a project can be a number, which cannot be compared with an id.
pub fn is_project_number(part: &str) -> bool {
    part.parse::<u64>().is_ok()
}

fn without_host(uri: &str) -> &str {
    uri.find("projects/").map_or(uri, |start| &uri[start..])
}

/// An enum's zero value, such as `ENGINE_UNSPECIFIED`, leaves the choice to Dataproc.
pub fn same_choice(written: &str, live: &str) -> bool {
    written == live || is_unspecified(written)
}

pub fn is_unspecified(choice: &str) -> bool {
    choice.ends_with("_UNSPECIFIED")
}

/// `2.2` and `2.2-debian12` both match `2.2.47-debian12`: only the parts written count.
pub fn same_image_version(written: &str, live: &str) -> bool {
    let (numbers, system) = written.split_once('-').unwrap_or((written, ""));
    let (live_numbers, live_system) = live.split_once('-').unwrap_or((live, ""));
    let mut live_parts = live_numbers.split('.');
    let same_numbers = numbers.split('.').all(|part| {
        let live_part = live_parts.next();
        matches!(part, "preview" | "prodcurrent" | "prodprevious") || live_part == Some(part)
    });
    same_numbers && (system.is_empty() || same_system(system, live_system))
}

/// What follows the numbers. It may leave out a release candidate, as in `RC2-debian12`, and the
/// system's own version, as in `ml-ubuntu`.
fn same_system(written: &str, live: &str) -> bool {
    let skips_candidate = live.starts_with("RC") && !written.starts_with("RC");
    let live = live.split('-').skip(skips_candidate.into());
    let same = |(written, live): (&str, &str)| {
        written == live || written == live.trim_end_matches(|c: char| c.is_ascii_digit())
    };
    live.clone().count() == written.split('-').count() && written.split('-').zip(live).all(same)
}

/// Expands an alias that gcloud and the official provider accept.
pub fn scope_url(scope: &str) -> String {
    let name = match scope {
        url if url.contains("://") => return url.to_owned(),
        "cloud-source-repos" => "source.full_control",
        "cloud-source-repos-ro" => "source.read_only",
        "compute-ro" => "compute.readonly",
        "compute-rw" => "compute",
        "logging-write" => "logging.write",
        "monitoring-read" => "monitoring.read",
        "monitoring-write" => "monitoring.write",
        "service-control" => "servicecontrol",
        "service-management" => "service.management.readonly",
        "sql" => "sqlservice",
        "sql-admin" => "sqlservice.admin",
        "storage-full" => "devstorage.full_control",
        "storage-ro" => "devstorage.read_only",
        "storage-rw" => "devstorage.read_write",
        "trace" => "trace.append",
        "useraccounts-ro" => "cloud.useraccounts.readonly",
        "useraccounts-rw" => "cloud.useraccounts",
        "userinfo-email" => "userinfo.email",
        name => name,
    };
    format!("{SCOPE_PREFIX}{name}")
}

/// An empty set leaves the choice to Dataproc.
pub fn same_scopes(written: &Value, live: &Value) -> bool {
    let granted = |scopes: &Value| -> BTreeSet<String> {
        let given = scopes.items().iter().filter_map(Value::as_str);
        given.chain(BASE_SCOPES).map(scope_url).collect()
    };
    written.is_empty() || granted(written) == granted(live)
}

/// The API's spelling of a duration: `600s`, never `10m`.
pub fn in_seconds(text: &str) -> String {
    parse_duration(text).map_or(text.to_owned(), |duration| {
        format!("{}s", duration.as_secs_f64())
    })
}

pub fn same_duration(written: &str, live: &str) -> bool {
    in_seconds(written) == in_seconds(live)
}

/// The API's spelling of a time.
pub fn in_utc(text: &str) -> String {
    text.parse()
        .map_or(text.to_owned(), |time: Timestamp| time.to_string())
}

pub fn same_time(written: &str, live: &str) -> bool {
    in_utc(written) == in_utc(live)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_matches_on_the_parts_written() {
        let live = "https://www.googleapis.com/compute/v1/projects/p/global/networks/data";
        let beta = "https://compute.googleapis.com/compute/beta/projects/p/global/networks/data";
        for written in [
            "data",
            "global/networks/data",
            "projects/p/global/networks/data",
            beta,
        ] {
            assert!(same_resource(written, live), "{written}");
        }
        assert!(same_resource("projects/1234/global/networks/data", live));
        for written in ["ata", "other", "projects/host/global/networks/data"] {
            assert!(!same_resource(written, live), "{written}");
        }
    }

    #[test]
    fn an_image_version_matches_on_the_parts_written() {
        let live = "2.2.47-debian12";
        for written in [
            "2.2",
            "2.2-debian12",
            "2.2.47",
            "2.2.prodcurrent-debian12",
            "2.2.prodprevious",
            live,
        ] {
            assert!(same_image_version(written, live), "{written}");
        }
        for written in ["2.1", "2.2.4", "2.2-rocky9", "2.22", "2.1.prodcurrent"] {
            assert!(!same_image_version(written, live), "{written}");
        }
    }

    #[test]
    fn an_image_version_may_leave_out_a_release_candidate_or_the_systems_version() {
        assert!(same_image_version("3.0-debian12", "3.0.0-RC2-debian12"));
        assert!(same_image_version("preview-debian12", "3.0.0-RC2-debian12"));
        assert!(same_image_version("2.3-ml-ubuntu", "2.3.4-ml-ubuntu22"));
        for (written, live) in [
            ("3.0.0-RC1-debian12", "3.0.0-RC2-debian12"),
            ("3.0-rocky9", "3.0.0-RC2-debian12"),
            ("2.3-ubuntu22", "2.3.4-ml-ubuntu22"),
            ("2.2-ubuntu22", "2.2.47-ubuntu22-arm"),
            ("2.2-debian1", "2.2.47-debian12"),
        ] {
            assert!(!same_image_version(written, live), "{written}");
        }
    }

    #[test]
    fn times_and_durations_match_by_value() {
        assert!(same_duration("10m", "600s"));
        assert!(same_duration("600.5s", "600.500s"));
        assert!(!same_duration("601s", "600s"));
        assert!(same_time(
            "2030-01-01T02:00:00.5+02:00",
            "2030-01-01T00:00:00.500Z"
        ));
        assert!(!same_time("2030-01-01T02:00:00Z", "2030-01-01T00:00:00Z"));
    }
}
