//! No apply stores what a read cannot use. A module's variable often defaults to `""`.

use sparkfleet::model::{Shape, Type, Value};

use super::generator::Generator;
use super::{Case, for_each_chosen_field, test_each_resource};
use crate::trials::{self, Kind};

test_each_resource!(an_empty_string_is_refused_or_leaves_a_usable_object);

fn an_empty_string_is_refused_or_leaves_a_usable_object(kind: Kind) {
    let is_optional_text = |case: &Case| {
        let field = case.schema_field();
        let is_shallow = case.field.matches('.').count() < 2;
        matches!(field.shape, Shape::Attribute(Type::String))
            && !field.required
            && (is_shallow || trials::is_whole())
    };
    let applied = for_each_chosen_field(kind, is_optional_text, |case| {
        let mut generator = Generator::new(case, "blanks");
        let mut driver = generator.driver();
        let mut config = generator.config(&driver);
        case.rewrite(&mut config, Value::from(""));
        // An apply that succeeds is followed by a refresh and an empty plan.
        let is_applied = driver.apply(&config).is_ok();
        if is_applied {
            driver.import();
            driver.apply(&config).unwrap();
            driver.destroy();
        }
        is_applied
    });
    assert!(trials::is_narrowed() || applied.contains(&true));
}
