//! Renders the registry's reference pages from the schemas and the examples.

use std::collections::BTreeMap;
use std::fmt::Write;

use sparkfleet::engine::{Configuration, DynAction, DynResource};
use sparkfleet::model::{Block, Cost, Field, Nesting, Origin, Shape, Type, Unset};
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
    for (name, action) in &catalog.actions {
        pages.insert(
            format!("actions/{name}.md"),
            action_page(name, action.as_ref()),
        );
    }
    pages
}

fn action_page(name: &str, action: &dyn DynAction) -> String {
    let block = Block {
        description: format!(
            "{}\n\nIt needs Terraform 1.14 or later, and may take {}. Its arguments go in a \
             `config` block. [The guide](../guides/day-two.md#actions) has the other cases.",
            action.info().description,
            humantime::format_duration(action.info().timeout)
        ),
        fields: action.schema().fields.clone(),
    };
    let example = format!("actions/{name}/action.tf");
    page(name, "Action", &block, &example, None)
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
    let conventions = Conventions {
        empty_text_is_unset: true,
        ..Conventions::default()
    };
    page + "\n" + &body(settings, "provider/provider.tf", &conventions)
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
        body(block, example, &Conventions::of(block, cost))
    )
}

fn resource_page(name: &str, resource: &dyn DynResource) -> String {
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
        .map(|field| Conventions::default().row(field, None) + "\n")
        .collect::<String>()
}

/// The fragment that links to a heading, as GitHub makes it.
pub fn anchor(heading: &str) -> String {
    let mut anchor = heading.trim().to_lowercase().replace(' ', "-");
    anchor.retain(|character| character.is_alphanumeric() || "-_".contains(character));
    anchor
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

fn body(block: &Block, example: &str, conventions: &Conventions) -> String {
    let mut text = format!(
        "## Example Usage\n\n{}\n## Argument Reference\n\n",
        code("terraform", example)
    );
    let arguments = conventions.arguments(block, "", conventions.cost, &mut BTreeMap::new());
    text += &conventions.preamble();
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

/// What holds for most arguments of a page. It is stated once, and an argument says where it differs.
#[derive(Default)]
struct Conventions {
    cost: Option<Cost>,
    empty_text_is_unset: bool,
    has_picked_values: bool,
}

impl Conventions {
    fn of(block: &Block, cost: Option<Cost>) -> Self {
        let fields = all_arguments(block);
        let texts = fields.iter().filter(|field| is_optional_text(field));
        let (blank, literal): (Vec<&&Field>, Vec<_>) =
            texts.partition(|field| field.rule.blank.is_some());
        Self {
            cost,
            empty_text_is_unset: cost.is_some() && blank.len() > literal.len(),
            has_picked_values: fields.iter().any(|field| is_picked(field)),
        }
    }

    fn preamble(&self) -> String {
        let Some(cost) = self.cost else {
            return match self.empty_text_is_unset {
                true => "`\"\"` in an optional string means unset.\n\n".into(),
                false => String::new(),
            };
        };
        let mut text = format!(
            "Unless an argument says otherwise, **a change {}**",
            cost.effect()
        );
        if self.empty_text_is_unset {
            text += ", and `\"\"` in an optional string means unset";
        }
        text += ".\n\n";
        if self.has_picked_values {
            text += "Some arguments are marked \"kept if removed\". If you leave one out, the cloud \
                     or the provider picks a value. Removing it later changes nothing.\n\n";
        }
        text
    }

    fn row(&self, field: &Field, cost: Option<Cost>) -> String {
        let is_required =
            field.required || (field.nested().is_some() && field.rule.limits.min_items > 0);
        let is_write_only = field.rule.origin == Origin::WriteOnly;
        let flags = [
            (is_required, ", required"),
            (field.sensitive, ", sensitive"),
            (is_write_only, ", write-only"),
            (self.cost.is_some() && is_picked(field), ", kept if removed"),
        ];
        let flags: String = flags
            .iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, word)| *word)
            .collect();

        let mut sentences = vec![field.particulars().replace("\n\n", " ")];
        if !(self.empty_text_is_unset && is_optional_text(field)) {
            sentences.extend(field.blank_sentence());
        } else if self.cost.is_some() && field.rule.blank.is_none() {
            // Provider settings need no such rule: the engine drops every empty one.
            sentences.push("To unset it, use `null`, not `\"\"`.".into());
        }
        if field.rule.change_refused && !field.description.contains("refused") {
            sentences.push("A change is refused at plan.".into());
        }
        let unusual = cost.filter(|_| cost != self.cost && !is_write_only);
        sentences.extend(unusual.and_then(|cost| field.cost_sentence(cost)));
        format!(
            "- `{}` ({}{flags}) {}",
            field.name,
            kind(field, false),
            sentences.join(" ")
        )
    }

    /// Everything that a block's sections would say. Blocks that agree in it are printed once.
    fn content(&self, block: &Block, cost: Option<Cost>) -> String {
        let content = |field: &Field| {
            let cost = field.stated_cost(cost);
            let inner = field
                .nested()
                .map(|nested| self.content(&nested.block, cost));
            format!("{}{inner:?}", self.row(field, cost))
        };
        settable(block).map(content).collect()
    }

    /// A block's own arguments, then a section for each block in it that `printed` lacks.
    fn arguments(
        &self,
        block: &Block,
        prefix: &str,
        cost: Option<Cost>,
        printed: &mut BTreeMap<String, String>,
    ) -> String {
        let (mut text, mut sections) = (String::new(), Vec::new());
        if self.cost.is_some() && cost.is_none() {
            text += "A change to any of these is refused at plan.\n\n";
        }
        for field in settable(block).filter(|field| field.rule.no_effect.is_none()) {
            let (path, cost) = (format!("{prefix}{}", field.name), field.stated_cost(cost));
            text += &self.row(field, cost);
            if let Some(nested) = field.nested() {
                let content = format!("{} {}", cost.is_some(), self.content(&nested.block, cost));
                let first = printed.entry(content).or_insert(path.clone());
                // A link is no shorter than one argument.
                if *first == path || all_arguments(&nested.block).len() == 1 {
                    sections.push((path, &nested.block, cost));
                } else {
                    let anchor = anchor(first);
                    write!(text, " It has the arguments of [`{first}`](#{anchor}).").unwrap();
                }
            }
            text += "\n";
        }
        text += &without_effect(block);
        for (path, block, cost) in sections {
            let arguments = self.arguments(block, &format!("{path}."), cost, printed);
            write!(text, "\n### `{path}`\n\n{arguments}").unwrap();
        }
        text
    }
}

/// One row for each reason.
fn without_effect(block: &Block) -> String {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for field in &block.fields {
        if let Some(reason) = field.rule.no_effect {
            names.entry(reason).or_default().push(&*field.name);
        }
    }
    if names.is_empty() {
        return String::new();
    }
    let mut text = "\nThese are accepted with a warning, and have no effect:\n\n".to_owned();
    for (reason, names) in names {
        writeln!(text, "- `{}`: {reason}", names.join("`, `")).unwrap();
    }
    text
}

fn settable(block: &Block) -> impl Iterator<Item = &Field> {
    block.fields.iter().filter(|field| !field.is_computed())
}

fn all_arguments(block: &Block) -> Vec<&Field> {
    let blocks = settable(block).filter_map(Field::nested);
    settable(block)
        .chain(blocks.flat_map(|nested| all_arguments(&nested.block)))
        .collect()
}

fn is_optional_text(field: &Field) -> bool {
    !field.required && matches!(field.shape, Shape::Attribute(Type::String))
}

fn is_picked(field: &Field) -> bool {
    matches!(field.rule.unset, Unset::ServerChooses)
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
