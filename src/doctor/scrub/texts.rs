//! Replaces the parts of a text that look private: addresses, hosts, accounts and tokens.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::stand_ins::{Kind, StandIns};
use crate::model::redact;

static PARTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
        (?<scheme>[A-Za-z][A-Za-z0-9+]*)://(?:(?<user>[^\s/:]*:\S*|[^\s/]*)@)?(?<host>[^\s/?"']*)
            (?<path>[^\s?"']*)(?:\?(?<query>[^\s"']*))?
        | \bprojects/(?<project>[a-z0-9](?:[a-z0-9.:-]*[a-z0-9])?)
        | (?<email>[\w.%+-][\w.%+'-]*(?:@|%40)(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})
        | (?<token>\bdapi[0-9a-f]{32}|\b(?:AKIA|ASIA)[A-Z0-9]{16}|\bya29\.[\w.-]+)
        | (?<dotted>[\w-]+(?:\.[\w-]+)+)
        | (?<ipv6>\b[0-9A-Fa-f]{1,4}(?:::?[0-9A-Fa-f]{1,4}){1,7}\b)"#,
    )
});
static IDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        (?<uuid>[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})
        | (?<ipv4>\b\d{1,3}(?:\.\d{1,3}){3}\b)
        | (?<host>\b(?:ip|ec2)(?:-\d{1,3}){4}\b)
        | (?<nanoseconds>\.\d{9}[Zs])
        | (?<digits>\d{9,})",
    )
});
static WORDS: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9-]+"));

/// It holds Dataproc's own images.
const PUBLIC_PROJECT: &str = "cloud-dataproc";
const TOP_LEVEL_DOMAINS: &str = "ai au br ca ch cloud cn co com corp de dev edu eu example fr gov \
    in internal intranet invalid io jp lan local mil net nl org test uk us";
/// How the names of files and of instance types end.
const NO_DOMAINS: &str = "conf egg gz hql jar jks json keytab large log medium metal micro nano pem \
    pig properties py sh small sql tar tgz txt whl xlarge xml yaml yml zip";

/// How readily a word with dots in it is taken for a host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspicion {
    /// In a value: unless it is known to be something else.
    High,
    /// In a key or a path, where such words are usual: only under a well-known domain.
    Low,
}

#[derive(Default)]
pub struct Texts {
    pub stand_ins: StandIns,
    /// Names that have no telling form, and so are replaced because a reply said what they are.
    machines: BTreeSet<String>,
    projects: BTreeSet<String>,
}

impl Texts {
    pub fn scrub(&mut self, text: &str, suspicion: Suspicion) -> String {
        let text = redact(text);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for found in PARTS.captures_iter(&text) {
            let range = found.get(0).map_or(done..done, |whole| whole.range());
            scrubbed += &self.ids(&text[done..range.start]);
            let is_in_path = text[..range.start].ends_with('/');
            scrubbed += &self.part(
                &found,
                if is_in_path {
                    Suspicion::Low
                } else {
                    suspicion
                },
            );
            done = range.end;
        }
        scrubbed + &self.ids(&text[done..])
    }

    pub fn host(&mut self, name: &str) -> String {
        if name.parse::<Ipv4Addr>().is_ok() {
            return self.stand_ins.of(Kind::Ipv4, name);
        }
        self.stand_ins.of(Kind::Host, name)
    }

    /// A host that other texts may name too.
    pub fn machine(&mut self, name: &str) -> String {
        if is_distinctive(name) {
            self.machines.insert(name.into());
        }
        self.host(name)
    }

    pub fn project(&mut self, id: &str) -> String {
        if id == PUBLIC_PROJECT {
            return id.into();
        }
        if id.bytes().all(|byte| byte.is_ascii_digit()) {
            return self.stand_ins.of(Kind::Digits, id);
        }
        let without_domain = id.rsplit(':').next().filter(|it| is_distinctive(it));
        self.projects.extend(without_domain.map(String::from));
        self.stand_ins.of(Kind::Project, id)
    }

    fn part(&mut self, found: &Captures, suspicion: Suspicion) -> String {
        let (whole, has) = (&found[0], |name| found.name(name).is_some());
        if has("scheme") {
            self.url(found)
        } else if has("project") {
            format!("projects/{}", self.project(&found["project"]))
        } else if has("email") {
            self.stand_ins.of(Kind::Email, whole)
        } else if has("token") {
            self.stand_ins.of(Kind::Value, whole)
        } else if has("dotted") && is_host(whole, suspicion) {
            self.host(whole)
        } else if whole.parse::<Ipv6Addr>().is_ok() {
            self.stand_ins.of(Kind::Ipv6, whole)
        } else {
            self.ids(whole)
        }
    }

    fn url(&mut self, found: &Captures) -> String {
        let (scheme, path) = (&found["scheme"], &found["path"]);
        let (host, port) = match found["host"].rsplit_once(':') {
            Some((host, port)) if port.parse::<u16>().is_ok() => (host, format!(":{port}")),
            _ => (&found["host"], String::new()),
        };
        let mut url = format!("{scheme}://");
        if let Some(user) = found.name("user") {
            url += &format!("{}@", self.stand_ins.of(Kind::Value, user.as_str()));
        }
        match host.is_empty() || is_googles(host) {
            true => url += host,
            false => url += &self.host(host),
        }
        url += &port;
        // Package indexes take a token in the path. And a path that nests URLs could be endless.
        let is_private = scheme.to_lowercase().contains("http") && !is_googles(host);
        match path.strip_prefix('/').filter(|rest| !rest.is_empty()) {
            Some(rest) if is_private || rest.contains("://") => {
                url += &format!("/{}", self.stand_ins.of(Kind::Value, rest));
            }
            _ => url += &self.scrub(path, Suspicion::Low),
        }
        if let Some(query) = found.name("query") {
            url += &format!("?{}", self.stand_ins.of(Kind::Value, query.as_str()));
        }
        url
    }

    fn ids(&mut self, text: &str) -> String {
        let Self {
            stand_ins,
            machines,
            projects,
        } = self;
        let words = WORDS.replace_all(text, |word: &Captures| match machines.contains(&word[0]) {
            true => stand_ins.of(Kind::Host, &word[0]),
            false => word[0].to_owned(),
        });
        let mut text = words.into_owned();
        // Backwards, so that an id comes before any that it starts with.
        for project in projects.iter().rev() {
            if text.contains(project) {
                text = text.replace(project, &stand_ins.of(Kind::Project, project));
            }
        }
        let ids = IDS.replace_all(&text, |found: &Captures| {
            let kinds = [
                ("uuid", Kind::Uuid),
                ("ipv4", Kind::Ipv4),
                ("host", Kind::Host),
                ("digits", Kind::Digits),
            ];
            match kinds.iter().find(|(name, _)| found.name(name).is_some()) {
                Some((_, kind)) => stand_ins.of(*kind, &found[0]),
                None => found[0].to_owned(),
            }
        });
        ids.into_owned()
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Whether the name is unlike any ordinary word, and so can be replaced wherever it stands.
fn is_distinctive(name: &str) -> bool {
    name.len() > 8 || (name.len() > 2 && name.contains(|c: char| !c.is_ascii_alphabetic()))
}

/// Dataproc names its resources and scopes with such URLs.
fn is_googles(host: &str) -> bool {
    let service = host.strip_suffix(".googleapis.com");
    service.is_some_and(|service| !service.contains('.'))
}

fn is_host(word: &str, suspicion: Suspicion) -> bool {
    let labels: Vec<_> = word.split('.').collect();
    let (first, last) = (labels[0], labels[labels.len() - 1]);
    let is_in = |list: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(last));
    if is_googles(word) {
        return false;
    }
    if is_in(TOP_LEVEL_DOMAINS) || labels[2..].contains(&"com") {
        return true;
    }
    let is_one_case = last.bytes().all(|byte| byte.is_ascii_lowercase())
        || last.bytes().all(|byte| byte.is_ascii_uppercase());
    // As in Maven's coordinates.
    let is_reversed = ["com", "org", "io", "net"].contains(&first);
    suspicion == Suspicion::High
        && last.len() > 1
        && is_one_case
        && !is_reversed
        && !is_in(NO_DOMAINS)
}
