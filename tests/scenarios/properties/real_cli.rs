//! Generated configs under the real CLIs, in case the in-process driver is more lenient.

use sparkfleet::model::{Block, Value};
use sparkfleet::sandbox::Options;

use super::generator::{Generator, settable_fields};
use super::{Case, hints, isolated};
use crate::harness::{Cli, World};
use crate::trials::{self, Kind};

#[test]
fn generated_configs_apply_change_and_import() {
    isolated(|| {
        let rounds = if trials::is_whole() { 6 } else { 1 };
        let case = |kind, round| {
            let field = trials::rng((kind, round))
                .choice(settable_fields(kind))
                .unwrap();
            Case { kind, field, round }
        };
        let cases = (1..=rounds).flat_map(|round| Kind::ALL.map(|kind| case(kind, round)));
        trials::run_all(&cases.collect::<Vec<_>>(), 4, run);
    });
}

fn run(case: &Case) {
    let (kind, mut generator) = (case.kind, Generator::new(case, "CLI"));
    let mut driver = generator.driver();
    let [a, b] = loop {
        let [a, b] = generator.pair(&driver);
        driver.apply(&a).unwrap();
        if driver.plan(&b).is_ok() {
            break [a, b];
        }
        driver = generator.driver();
    };
    let resource = |config| {
        let body = hcl(kind.schema(), config);
        format!("resource \"{kind}\" \"it\" {{\nprovider = sparkfleet\n{body}}}\n")
    };
    let cli = if generator.rng.bool() {
        Cli::Terraform
    } else {
        Cli::Tofu
    };
    let options = Options {
        flavour: generator.flavour,
        ..Options::default()
    };
    let world = World::builder().cli(cli).options(options).build();
    hints::furnish(kind, &world.sandbox);
    world.try_apply(&resource(&a)).succeeded();
    world.apply(&resource(&b));

    let id = world.state().id(&format!("{kind}.it"));
    let id = if kind == Kind::Fleet {
        format!("j-SANDBOX/{id}")
    } else {
        id
    };
    let import = format!("import {{\nprovider = sparkfleet\nto = {kind}.it\nid = \"{id}\"\n}}\n");
    world.forget_state();
    let apply = world.apply(&(import + &resource(&b)));
    assert_eq!(apply.write_operations(), [""; 0]);
}

fn hcl(block: &Block, object: &Value) -> String {
    let mut text = String::new();
    for (name, value) in object.entries() {
        match block.field(name).unwrap().nested() {
            Some(nested) => {
                for element in value.items() {
                    text += &format!("{name} {{\n{}}}\n", hcl(&nested.block, element));
                }
            }
            None => text += &format!("{name} = {value}\n").replace("${", "$${"),
        }
    }
    text
}
