//! The unmodified Windows binaries, under Wine and on a fake Windows. `tests/windows/fake/fake.h` describes the fake.

mod children;
mod choice;
mod debug_layer;
mod discovery;
mod files;
mod lifetime;
mod machine;
mod peers;
mod report;
mod run;
mod slow;
mod trust;
mod wine;

use scenarios::Scenario;

pub fn all() -> Vec<Scenario> {
    let mut modules = vec![
        files::ALL,
        discovery::ALL,
        lifetime::ALL,
        trust::ALL,
        peers::ALL,
        run::ALL,
        report::ALL,
        choice::ALL,
        children::ALL,
        debug_layer::ALL,
    ];
    if std::env::var_os("OCL_TEST_SLOW").is_some() {
        modules.push(slow::ALL);
    }
    modules.concat()
}
