//! The finished `libOpenCL.so.1`, on mocks and on real drivers.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the harness states the reason")]

mod abi;
mod bad_input;
mod choice;
mod compatibility;
mod discovery;
mod dispatch;
mod hard_hosts;
mod layers;
mod lifetime;
mod logging;
mod plain;
mod real_drivers;
mod reference_driver;
mod stress;

fn main() -> std::process::ExitCode {
    scenarios::run_scenarios(&[
        abi::ALL,
        dispatch::ALL,
        discovery::ALL,
        choice::ALL,
        bad_input::ALL,
        compatibility::ALL,
        hard_hosts::ALL,
        layers::ALL,
        lifetime::ALL,
        logging::ALL,
        stress::ALL,
        reference_driver::ALL,
        real_drivers::ALL,
    ])
}
