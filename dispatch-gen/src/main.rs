//! Turns cl.xml, the slot order and a table of exceptions into every generated file of the workspace.
#![forbid(unsafe_code)]

mod emit;
mod exceptions;
mod output;
mod plan;
mod slot_order;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use clap::Parser;
use std::{fs, path::Path, path::PathBuf};

/// Writes the workspace's generated files.
#[derive(Parser)]
struct Arguments {
    /// The pinned cl.xml
    #[arg(required_unless_present = "print_url")]
    registry: Option<PathBuf>,
    /// Write nothing, and fail if a generated file is stale
    #[arg(long)]
    check: bool,
    /// Print where the pinned cl.xml is published
    #[arg(long, exclusive = true)]
    print_url: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let Some(path) = arguments.registry else {
        println!("{}", registry_xml::pin::url());
        return Ok(());
    };
    let name = || path.display().to_string();
    let xml = fs::read_to_string(&path).with_context(name)?;
    let registry = registry_xml::parse(&xml).with_context(name)?;
    let slots = slot_order::parse(include_str!("../slot-order.txt"))?;
    let files = emit::all(&plan::Plan::new(&registry, &slots, &exceptions::OPENCL)?)?;
    // Last, so that a new registry first shows what it needs.
    registry_xml::pin::verify(&xml).with_context(name)?;

    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    if arguments.check { output::check(&workspace, &files) } else { output::write(&workspace, &files) }
}
