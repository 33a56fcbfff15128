//! Our entry in `required_providers`.

use std::collections::BTreeSet;

use hcl_edit::expr::Expression;

use crate::migrate::config::{Module, OURS, Placed, Requirement, Tree};
use crate::migrate::draft::Draft;
use crate::migrate::edits::{Lines, aligned, block};
use crate::migrate::finding::Level;
use crate::provider::SOURCE;

/// What one module has to declare, and for which subjects.
#[derive(Default)]
pub struct Need {
    pub subjects: Vec<usize>,
    pub aliases: BTreeSet<String>,
}

pub fn require(draft: &mut Draft, index: usize, need: &Need) {
    let module = &draft.tree.modules[index];
    let entry = module.requirements.get(module.local_name(OURS)).copied();
    let declared: Vec<_> = entry.iter().flat_map(|entry| entry.aliases()).collect();
    let wanted = need.aliases.iter().map(|alias| module.ours(Some(alias)));
    // An empty provider block is the older way to declare an alias.
    let missing = wanted.filter(|it| !declared.contains(it) && !module.providers.contains_key(it));
    let missing: Vec<_> = missing.map(|alias| alias.to_string()).collect();
    let place = match entry {
        Some(_) if missing.is_empty() => return,
        Some(entry) => add_aliases(draft, entry, &missing, &need.subjects),
        None => add_entry(draft, module, &missing, &need.subjects),
    };
    if let Some(place) = place.filter(|_| index == draft.tree.root() && !missing.is_empty()) {
        let text = format!(
            "Whatever calls this module must now pass it {}. Run this command there too.",
            missing.join(" and ")
        );
        draft.report(Level::Check, place.spot(), text);
    }
}

/// The address that the configuration has for us already, such as a private registry's, or the usual one.
pub fn source(tree: &Tree) -> &'static str {
    let mut modules = tree.modules.iter().rev();
    let known = modules.find_map(|it| it.requirements.get(it.local_name(OURS))?.source());
    known.unwrap_or(SOURCE)
}

fn aliases_line(aliases: &[String]) -> String {
    format!("configuration_aliases = [{}]", aliases.join(", "))
}

fn add_aliases(
    draft: &mut Draft,
    entry: Requirement,
    aliases: &[String],
    subjects: &[usize],
) -> Option<Placed> {
    let remedy = format!("add {} to configuration_aliases", aliases.join(" and "));
    let edits = draft.edit(subjects, entry.within.spot(), &remedy)?;
    let listed = entry.member("configuration_aliases");
    match listed.and_then(Expression::as_array) {
        Some(list) => edits.add_elements(list, aliases),
        None => edits.add_entries(entry.entry.value.as_object()?, vec![aliases_line(aliases)]),
    }
    Some(entry.within)
}

/// Gives the block that it went in, if there was one.
fn add_entry(
    draft: &mut Draft,
    module: &Module,
    aliases: &[String],
    subjects: &[usize],
) -> Option<Placed> {
    let mut members = vec![vec![format!("source = \"{}\"", source(draft.tree))]];
    members.extend((!aliases.is_empty()).then(|| vec![aliases_line(aliases)]));
    let entry = block(&format!("{OURS} ="), aligned(members));

    let blocks = module.blocks().filter(|block| block.kind() == "terraform");
    let blocks: Vec<_> = blocks.filter(|it| !it.file.is_override()).collect();
    let remedy = format!("add {OURS} to required_providers, and then run this again");
    // A second `required_providers` block is an error.
    if let Some(list) = blocks.iter().find_map(|it| it.block("required_providers")) {
        let edits = draft.edit(subjects, list.spot(), &remedy)?;
        edits.add_last(list, entry);
        return Some(list);
    }
    let list = block("required_providers", entry);
    if let Some(terraform) = blocks.into_iter().find(|it| it.file.lock.is_none()) {
        let edits = draft.edit(subjects, terraform.spot(), &remedy)?;
        edits.add_paragraph(terraform, list);
        return Some(terraform);
    }
    add_to_versions_file(draft, module, block("terraform", list));
    None
}

fn add_to_versions_file(draft: &mut Draft, module: &Module, lines: Lines) {
    let mut files = module.files.iter();
    if let Some(file) = files.find(|it| it.stem() == "versions" && it.lock.is_none())
        && let Some(edits) = draft.edit(&[], file.at(0), "")
    {
        return edits.add_at_end(lines);
    }
    let numbered = (2..).map(|number| format!("versions_{number}"));
    let stems = ["versions".to_owned()].into_iter().chain(numbered);
    let is_free = |stem: &String| {
        let mut paths = ["tf", "tofu"].iter().map(|it| format!("{stem}.{it}"));
        paths.all(|name| module.folder.join(name).symlink_metadata().is_err())
    };
    let stem = stems.into_iter().find(is_free).unwrap_or_default();
    let newline = module.files.first().map_or("\n", |file| file.newline());
    let path = module.folder.join(format!("{stem}.tf"));
    draft.new_files.insert(path, lines.join(newline) + newline);
}
