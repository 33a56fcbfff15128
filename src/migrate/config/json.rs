//! What a `.tf.json` file declares, in the native syntax, so that the rest reads one form.

use hcl_edit::Ident;
use serde_json::Value as Json;

/// The blocks that decide which provider serves a resource, and no other expression.
pub fn outline(text: &str) -> serde_json::Result<String> {
    let root: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    let mut outline = String::new();
    for (kind, content) in members(&root) {
        for (label, body) in members(content) {
            match kind {
                "resource" | "data" => {
                    for (name, body) in members(body) {
                        let head = format!("{kind} \"{label}\" \"{name}\"");
                        outline += &block(&head, &text_attribute(body, "provider"));
                    }
                }
                "module" => {
                    let head = format!("module \"{label}\"");
                    outline += &block(&head, &module(body));
                }
                "provider" => {
                    for body in objects(body) {
                        outline += &block(&format!("provider \"{label}\""), &provider(body));
                    }
                }
                "terraform" if label == "required_providers" => {
                    let entries: String = members(body).map(requirement).collect();
                    outline += &block("terraform", &block(label, &entries));
                }
                _ => {}
            }
        }
    }
    Ok(outline)
}

/// Where `json` has the labels of the outline's line at `offset`.
pub fn locate(json: &str, outline: &str, offset: usize) -> usize {
    let line = outline[offset..].lines().next().unwrap_or_default();
    let words = line.split([' ', '"']).filter(|word| is_name(word));
    words.fold(0, |from, word| {
        let found = json[from..].find(&format!("\"{word}\""));
        from + found.unwrap_or(0)
    })
}

/// A block may be written as an object, or as a list of them.
fn objects(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

/// This leaves out comments, whose key is `//`.
fn members(json: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let all = objects(json).iter().filter_map(Json::as_object).flatten();
    all.map(|(name, value)| (name.as_str(), value))
        .filter(|(name, _)| is_name(name))
}

fn is_name(text: &str) -> bool {
    Ident::try_new(text).is_ok()
}

fn block(head: &str, body: &str) -> String {
    format!("{head} {{\n{body}}}\n")
}

fn text_attribute(body: &Json, name: &str) -> String {
    let found = members(body).find(|(key, value)| *key == name && value.is_string());
    found.map_or_else(String::new, |(_, value)| format!("{name} = {value}\n"))
}

fn module(body: &Json) -> String {
    let providers = members(body).find(|(name, _)| *name == "providers");
    let providers = providers.map(|(_, map)| format!("providers = {map}\n"));
    text_attribute(body, "source") + &providers.unwrap_or_default()
}

fn provider(body: &Json) -> String {
    let settings = members(body).filter(|(name, _)| *name != "alias");
    let settings: String = settings.map(|(name, _)| block(name, "")).collect();
    text_attribute(body, "alias") + &settings
}

fn requirement((name, entry): (&str, &Json)) -> String {
    format!("{name} = {entry}\n")
}
