//! The commands that make or return a handle, for `icd-scan check`.

use crate::plan::Plan;
use anyhow::Result;

pub fn files(_plan: &Plan) -> Result<Vec<(&'static str, String)>> {
    Ok(Vec::new())
}
