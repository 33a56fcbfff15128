//! Which modules of a crate use which, read from its text.

use std::collections::{BTreeMap, BTreeSet};

/// A module's path from the crate's root.
pub type Module = Vec<String>;

/// The code of each module, without comments and unit tests.
pub struct Modules(BTreeMap<Module, String>);

impl Modules {
    /// `files` has each file's path below src/, and its text.
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let modules = files.into_iter().map(|(path, text)| {
            let names = path.trim_end_matches(".rs").split(['/', '\\']);
            let names = names.filter(|name| !matches!(*name, "mod" | "lib"));
            let code = text.split("\nmod tests {").next().unwrap().lines();
            let code = code.filter(|line| !line.trim_start().starts_with("//"));
            (
                names.map(String::from).collect(),
                code.collect::<Vec<_>>().join("\n"),
            )
        });
        Self(modules.collect())
    }

    /// Each import of a sibling that leads back to the importer, as `a::b -> a::c`. A module counts
    /// with all that is inside it. What a parent defines itself is no sibling's.
    pub fn circles(&self) -> Vec<String> {
        let mut imports = BTreeSet::new();
        for (module, code) in &self.0 {
            for path in imported(code).into_iter().chain(spelled_out(code)) {
                let used = self.home_of(module, &path);
                if let Some(fork) = module
                    .iter()
                    .zip(&used)
                    .position(|(ours, theirs)| ours != theirs)
                {
                    imports.insert((module[..=fork].join("::"), used[..=fork].join("::")));
                }
            }
        }
        let circular = imports
            .iter()
            .filter(|(from, to)| leads(&imports, to, from));
        circular
            .map(|(from, to)| format!("{from} -> {to}"))
            .collect()
    }

    /// The module that defines what `path` names in `user`, past any module that only passes it on.
    fn home_of(&self, user: &Module, path: &str) -> Module {
        let mut module = user.clone();
        for name in path.split("::") {
            match name {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ => {
                    module.push(name.to_owned());
                    if self.0.contains_key(&module) {
                        continue;
                    }
                    module.pop();
                    let code = self.0.get(&module).filter(|_| module != *user);
                    let mut passed_on = code.into_iter().flat_map(|code| imported(code));
                    return match passed_on.find(|path| path.rsplit("::").next() == Some(name)) {
                        Some(path) => self.home_of(&module, &path),
                        None => module,
                    };
                }
            }
        }
        module
    }
}

fn leads(imports: &BTreeSet<(String, String)>, start: &str, end: &str) -> bool {
    let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(module) = next.pop() {
        if seen.insert(module) {
            let onward = imports.iter().filter(|(from, _)| from == module);
            next.extend(onward.map(|(_, to)| to.as_str()));
        }
    }
    seen.contains(end)
}

/// The paths in `use` declarations, with their braces multiplied out.
fn imported(code: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for (start, _) in code.match_indices("use ") {
        let before = code[..start].rsplit('\n').next().unwrap().trim();
        if !before.is_empty() && !before.starts_with("pub") {
            continue;
        }
        let tree = code[start + "use ".len()..].split(';').next().unwrap();
        let mut prefixes = vec![String::new()];
        for piece in tree.split_inclusive(['{', '}', ',']) {
            let name = piece
                .trim_end_matches(['{', '}', ','])
                .split_whitespace()
                .next();
            let path = prefixes.last().cloned().unwrap_or_default() + name.unwrap_or_default();
            if piece.ends_with('{') {
                prefixes.push(path);
                continue;
            }
            paths.extend(name.map(|_| path));
            if piece.ends_with('}') {
                prefixes.pop();
            }
        }
    }
    paths
}

/// The paths that start with `super` or `crate` where they are used.
fn spelled_out(code: &str) -> impl Iterator<Item = String> {
    let words = code.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':'));
    let paths = words.filter(|word| word.starts_with("super::") || word.starts_with("crate::"));
    paths.map(String::from)
}
