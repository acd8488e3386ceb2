//! That every slot that a program may reach holds a function of the driver.

use super::{INFERRING, unless};
use crate::check::rule::{Judgement, Rule, Severity::*, Test, skip};
use crate::check::subject::Session;
use cl_abi::*;
use icd_scan::handshake::Target;

/// No loader forwards the first three, and the last left the API in OpenCL 1.1.
const OPTIONAL: [usize; 4] = [
    slot::clGetPlatformIDs.index(),
    slot::clUnloadCompiler.index(),
    slot::clGetExtensionFunctionAddress.index(),
    slot::clSetCommandQueueProperty.index(),
];

pub const RULES: &[Rule] = &[
    Rule::new(
        "table.core",
        Error,
        INFERRING,
        "The slot of each core function of the declared version points to code.",
        Test::Platform(
            |session| if session.is_icd2() { skip("the platform is ICD 2") } else { core_functions(session) },
        ),
    ),
    Rule::new(
        "table.extensions",
        Error,
        INFERRING,
        "The slot of each function of an advertised extension points to code.",
        Test::Devices(extensions),
    ),
    Rule::new(
        "table.optional",
        Note,
        "cl_khr_icd, Issues",
        "clGetPlatformIDs, clUnloadCompiler, clGetExtensionFunctionAddress and clSetCommandQueueProperty are there.",
        Test::Platform(|session| examine(session, OPTIONAL)),
    ),
    Rule::new(
        "table.binding",
        Warning,
        INFERRING,
        "No slot binds to a loader that is already in the process; -Bsymbolic prevents that.",
        Test::BesideLoader(binding),
    ),
];

pub fn core_functions(session: &mut Session) -> Judgement {
    let version = session.platform.version();
    examine(
        session,
        (0..SLOT_COUNT)
            .filter(|slot| CORE_SINCE[*slot].is_some_and(|since| since <= version) && !OPTIONAL.contains(slot)),
    )
}

fn extensions(session: &mut Session) -> Judgement {
    let functions = super::extensions::advertised_functions(session).required;
    let slots: Vec<_> =
        functions.iter().filter_map(|(_, name)| slot_names().position(|known| known == *name)).collect();
    if slots.is_empty() { skip("no advertised extension has a slot") } else { examine(session, slots) }
}

fn examine(session: &mut Session, slots: impl IntoIterator<Item = usize>) -> Judgement {
    let mut by_fault = indexmap::IndexMap::<_, Vec<_>>::new();
    let mut count = 0;
    for slot in slots {
        count += 1;
        let fault = match session.subject.code.target(session.functions[slot]) {
            _ if !session.is_icd2() && slot >= session.table.len() => "past the table's readable end",
            Target::Null => "NULL",
            Target::Data => "pointing outside code",
            _ => continue,
        };
        by_fault.entry(fault).or_default().push(slot_name(slot).to_string_lossy());
    }
    unless(
        by_fault.iter().map(|(fault, names)| format!("{fault}: {}", names.join(", "))).collect(),
        crate::output::counted(count, "function"),
    )
}

fn binding(session: &mut Session) -> Judgement {
    // Behind the declared slots there may be other data, which counts only if it is that very function.
    let declared = session.platform.version().table_length();
    let is_bound = |&slot: &usize| {
        let address = session.functions[slot];
        let counts = slot < declared || icd_scan::os::global_symbol(slot_name(slot)) == Some(address);
        counts && !OPTIONAL[..3].contains(&slot) && session.subject.code.leads_to_loader(address, slot)
    };
    let bound: Vec<_> = (0..SLOT_COUNT).filter(is_bound).map(|slot| slot_name(slot).to_string_lossy()).collect();
    unless((!bound.is_empty()).then(|| format!("bound to the loader: {}", bound.join(", "))).into_iter().collect(), "")
}
