//! The debug layer's generated files.

use crate::plan::Plan;
use anyhow::Result;

pub fn files(_plan: &Plan) -> Result<Vec<(&'static str, String)>> {
    Ok(Vec::new())
}
