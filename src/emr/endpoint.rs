//! Where EMR answers, in each of AWS's partitions.

use url::Url;

use crate::model::{Diagnostics, Node};
use crate::transport::base_url;

/// The start of a region's name, then its partition's host suffix and dual-stack host suffix.
const PARTITIONS: &[(&str, &str, &str)] = &[
    ("cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"),
    ("eusc-", "amazonaws.eu", "api.amazonwebservices.eu"),
    ("us-iso-", "c2s.ic.gov", "api.aws.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov", "api.aws.scloud"),
    ("eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"),
    ("us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"),
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Variant {
    pub fips: bool,
    pub dual_stack: bool,
}

/// `None` if `region` is no region's name: it goes into the host, so it must not be free text.
pub fn standard_url(region: &str, variant: Variant) -> Option<Url> {
    if !is_region(region) {
        return None;
    }
    let partition = PARTITIONS
        .iter()
        .find(|(start, ..)| region.starts_with(start));
    let (_, suffix, dual_stack_suffix) = partition.unwrap_or(&("", "amazonaws.com", "api.aws"));
    let suffix = if variant.dual_stack {
        dual_stack_suffix
    } else {
        suffix
    };
    // GovCloud's plain host is its FIPS host.
    let is_fips_already = region.starts_with("us-gov-") && !variant.dual_stack;
    let fips = if variant.fips && !is_fips_already {
        "-fips"
    } else {
        ""
    };
    Url::parse(&format!("https://elasticmapreduce{fips}.{region}.{suffix}")).ok()
}

pub fn is_region(text: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    text.len() < 64 && text.split('-').all(is_word) && text.ends_with(|c: char| c.is_ascii_digit())
}

pub fn check_region(region: &Node, diagnostics: &mut Diagnostics) {
    if region.as_str().is_some_and(|text| !is_region(text)) {
        diagnostics.error_at(
            region,
            format!(
                "{} is not the name of a region. Write one such as \"us-east-1\".",
                region.value
            ),
        );
    }
}

pub fn check_url(endpoint: &Node, diagnostics: &mut Diagnostics) {
    if let Some(Err(error)) = endpoint.as_str().map(|text| base_url("endpoint", text)) {
        diagnostics.error_at(endpoint, error.detail);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_could_name_another_host_is_no_region() {
        for text in [
            "",
            "us-east-1.example.com/1",
            "x@example.com#1",
            "US-EAST-1",
            "us-east-1a",
            "us--1",
        ] {
            assert_eq!(standard_url(text, Variant::default()), None, "{text}");
        }
    }
}
