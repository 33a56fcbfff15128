//! Renders the registry's reference pages from the schemas and the examples.

use std::collections::BTreeMap;
use std::fmt::Write;

use sparkfleet::engine::{Configuration, ResourceType};
use sparkfleet::model::{Block, Cost, Field, Nesting, Origin, Shape, Type};
use sparkfleet::provider::PROVIDER;

use crate::harness::repository;

/// Each page by its path under docs/.
pub fn pages() -> BTreeMap<String, String> {
    let catalog = (PROVIDER.catalog)(&Configuration::default()).unwrap();
    let mut pages = BTreeMap::from([("index.md".to_owned(), index())]);
    for (name, resource) in &catalog.resources {
        pages.insert(
            format!("resources/{name}.md"),
            resource_page(name, resource.as_ref()),
        );
        let filter = resource.filter_schema();
        let example = format!("list-resources/{name}/list-resource.tfquery.hcl");
        pages.insert(
            format!("list-resources/{name}.md"),
            page(name, "List Resource", filter, &example, None),
        );
    }
    for (name, source) in &catalog.data_sources {
        let example = format!("data-sources/{name}/data-source.tf");
        pages.insert(
            format!("data-sources/{name}.md"),
            page(name, "Data Source", source.schema(), &example, None),
        );
    }
    pages
}

fn index() -> String {
    let settings = (PROVIDER.settings)();
    let mut page = front_matter("sparkfleet Provider", None, settings);
    write!(
        page,
        "# sparkfleet Provider\n\n{}\n\n## Guides\n\n",
        settings.description
    )
    .unwrap();
    for guide in super::files_under(&repository("docs/guides")) {
        let text = std::fs::read_to_string(&guide).unwrap();
        let title = text
            .lines()
            .find_map(|line| line.strip_prefix("page_title: "));
        let title = title.unwrap_or_else(|| panic!("{} has no page_title", guide.display()));
        writeln!(
            page,
            "- [{}](guides/{})",
            title.trim_matches('"'),
            guide.file_name().unwrap().display()
        )
        .unwrap();
    }
    page + "\n" + &body(settings, "provider/provider.tf", None)
}

fn page(name: &str, kind: &str, block: &Block, example: &str, cost: Option<Cost>) -> String {
    let subcategory = match name.split('_').next() {
        Some("databricks") => "Databricks",
        Some("emr") => "Amazon EMR",
        Some("dataproc") => "Google Dataproc",
        _ => panic!("{name} has no subcategory"),
    };
    let title = format!("{name} ({kind})");
    let head = front_matter(&title, Some(subcategory), block);
    format!(
        "{head}# {title}\n\n{}\n\n{}",
        block.description,
        body(block, example, cost)
    )
}

fn resource_page(name: &str, resource: &dyn ResourceType) -> String {
    let block = resource.schema();
    let example = |file: &str| format!("resources/{name}/{file}");
    let mut page = page(
        name,
        "Resource",
        block,
        &example("resource.tf"),
        Some(resource.info().cost),
    );
    let limit = humantime::format_duration(resource.info().timeout);
    let how = if block.field("timeouts").is_some() {
        ", unless the `timeouts` block says otherwise"
    } else {
        ""
    };
    write!(
        page,
        "\n## Timeouts\n\nCreate, update and delete may each take {limit}{how}.\n"
    )
    .unwrap();
    write!(
        page,
        "\n## Import\n\nThe id is {}.\n\n",
        resource.info().id_forms
    )
    .unwrap();
    page += &code("terraform", &example("import-by-string-id.tf"));
    page += "\n";
    page += &code("shell", &example("import.sh"));
    page += "\nFrom Terraform 1.12 on, an `import` block can give an `identity` in place of the id:\n\n";
    page + &resource
        .identity_schema()
        .fields
        .iter()
        .map(|field| row(field, None))
        .collect::<String>()
}

fn front_matter(title: &str, subcategory: Option<&str>, block: &Block) -> String {
    let subcategory = subcategory
        .map(|name| format!("subcategory: {name:?}\n"))
        .unwrap_or_default();
    let summary = block
        .description
        .split_inclusive(". ")
        .next()
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .trim();
    format!(
        "---\n# Generated from the structs and examples by `make docs`.\n\
         page_title: {title:?}\n{subcategory}description: {summary:?}\n---\n\n"
    )
}

fn code(language: &str, example: &str) -> String {
    let text = std::fs::read_to_string(repository("examples").join(example));
    format!(
        "```{language}\n{}```\n",
        text.unwrap_or_else(|error| panic!("examples/{example}: {error}"))
    )
}

fn body(block: &Block, example: &str, cost: Option<Cost>) -> String {
    let mut text = format!(
        "## Example Usage\n\n{}\n## Argument Reference\n\n",
        code("terraform", example)
    );
    let arguments = arguments(block, "", cost);
    text += if arguments.is_empty() {
        "There are none.\n"
    } else {
        &arguments
    };
    let attributes = attributes(block, "", false);
    if !attributes.is_empty() {
        write!(text, "\n## Attribute Reference\n\n{attributes}").unwrap();
    }
    text
}

/// A block's own arguments, then a section for each block in it.
fn arguments(block: &Block, prefix: &str, cost: Option<Cost>) -> String {
    let settable = || block.fields.iter().filter(|field| !field.is_computed());
    let own_cost = |field: &Field| field.stated_cost(cost);
    let mut text: String = settable()
        .map(|field| row(field, own_cost(field)))
        .collect();
    for field in settable() {
        if let Some(nested) = field.nested() {
            let path = format!("{prefix}{}", field.name);
            write!(
                text,
                "\n### `{path}`\n\n{}",
                arguments(&nested.block, &format!("{path}."), own_cost(field))
            )
            .unwrap();
        }
    }
    text
}

fn attributes(block: &Block, prefix: &str, in_computed: bool) -> String {
    let mut text = String::new();
    for field in &block.fields {
        let computed = in_computed || field.is_computed();
        if computed {
            writeln!(
                text,
                "- `{prefix}{}` ({}) {}",
                field.name,
                kind(field, true),
                field.description
            )
            .unwrap();
        }
        if let Some(nested) = field.nested() {
            text += &attributes(&nested.block, &format!("{prefix}{}.", field.name), computed);
        }
    }
    text
}

fn row(field: &Field, cost: Option<Cost>) -> String {
    let is_required =
        field.required || (field.nested().is_some() && field.rule.limits.min_items > 0);
    let flags = [
        (is_required, ", required"),
        (field.sensitive, ", sensitive"),
        (field.rule.origin == Origin::WriteOnly, ", write-only"),
    ];
    let flags: String = flags
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, word)| *word)
        .collect();
    let documentation = field.documentation(cost).replace("\n\n", " ");
    format!(
        "- `{}` ({}{flags}) {documentation}\n",
        field.name,
        kind(field, false)
    )
}

fn kind(field: &Field, computed: bool) -> String {
    match &field.shape {
        Shape::Attribute(kind) => type_name(kind),
        Shape::Block(_) if computed => "list of object".into(),
        Shape::Block(nested) => match nested.nesting {
            Nesting::Single | Nesting::One => "block".into(),
            Nesting::List => "list of blocks".into(),
            Nesting::Set => "set of blocks".into(),
        },
    }
}

fn type_name(kind: &Type) -> String {
    match kind {
        Type::Bool => "bool".into(),
        Type::Integer | Type::Float => "number".into(),
        Type::String => "string".into(),
        Type::List(inner) => format!("list of {}", type_name(inner)),
        Type::Set(inner) => format!("set of {}", type_name(inner)),
        Type::Map(inner) => format!("map of {}", type_name(inner)),
    }
}
