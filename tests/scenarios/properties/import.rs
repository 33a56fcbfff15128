//! An import followed by an apply changes nothing in the cloud.

use super::generator::Generator;
use super::{for_each_field, test_each_resource};
use crate::trials::Kind;

test_each_resource!(an_import_then_an_apply_writes_nothing);

fn an_import_then_an_apply_writes_nothing(kind: Kind) {
    for_each_field(kind, 1, |case| {
        let mut generator = Generator::new(case, "import");
        let mut driver = generator.driver();
        let written = generator.config(&driver);
        driver.apply(&written).unwrap();
        driver.sandbox.clear_log();

        driver.import();
        let (imported, generated) = (driver.stored.clone(), driver.generated_config());
        for config in [&written, &generated] {
            driver.stored = imported.clone();
            let story = format!(
                "\nmade from {written}\nimported  {}\nconfig    {config}",
                imported.state
            );
            driver
                .apply(config)
                .unwrap_or_else(|refusal| panic!("{refusal}{story}"));
            let writes: Vec<_> = driver
                .sandbox
                .writes()
                .iter()
                .map(|sent| sent.to_string())
                .collect();
            assert!(writes.is_empty(), "{writes:?}{story}");
        }
    });
}
