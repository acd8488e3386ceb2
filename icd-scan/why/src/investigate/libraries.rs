//! Tells the program's libraries from the drivers', and finds where the two meet.

use super::binary::{Binary, Symbols};
use crate::model::facts::{Capture, Client, ProgramLibrary, Shadowed};
use crate::model::listing::Listing;
use crate::model::process::{LibraryId, RunStage, SearchRule, file_name};
use indexmap::IndexSet;
use probe::installed::is_same_file;
use std::{collections::HashMap, ffi::OsString, fs};

/// A replica has its own C library, and a sanitizer's must come before all others.
const NEVER_LOADED: [&str; 13] = [
    "ld-linux",
    "ld64.",
    "linux-vdso",
    "libc.so",
    "libm.so",
    "libdl.so",
    "libpthread.so",
    "librt.so",
    "libasan",
    "libtsan",
    "liblsan",
    "libhwasan",
    "libclang_rt",
];

/// The libraries that the loader has opened as drivers, whether or not they have stayed.
pub fn drivers(client: &Client) -> Vec<LibraryId> {
    let libraries = &client.process.libraries;
    let is_driver = |&id: &LibraryId| {
        let asker = libraries[id].request.as_ref().map(|request| request.asker);
        let is_loaders = asker == Some(client.loader_library) || libraries[id].is_loaded_in_call;
        let is_helper = asker.is_some_and(|it| it != client.loader_library && libraries[it].is_loaded_in_call);
        libraries[id].has_entry_points && id != client.loader_library && is_loaders && !is_helper
    };
    (0..libraries.len()).filter(is_driver).collect()
}

/// The driver that has brought a library into the process.
pub fn driver_of(client: &Client, library: LibraryId) -> Option<LibraryId> {
    client.process.askers(library).find(|asker| client.drivers.contains(asker))
}

fn is_programs(client: &Client, id: LibraryId) -> bool {
    driver_of(client, id).is_none() && !client.process.libraries[id].is_loaded_in_call
}

/// The libraries that a plain process lacks, each before those that it needs.
pub fn of_program(client: &Client, plain: &Listing) -> Vec<ProgramLibrary> {
    let mut found = Vec::new();
    for (id, library) in client.process.libraries.iter().enumerate().skip(1) {
        let name = file_name(&library.path);
        if library.has_entry_points || NEVER_LOADED.iter().any(|start| name.starts_with(start)) {
            continue;
        }
        // The program's RPATH and library path also count for the libraries that a driver needs.
        let is_on_own_path = matches!(library.found_by, SearchRule::RunPath | SearchRule::LibraryPath);
        let is_substitute = is_on_own_path && namesake(&library.path, plain).is_some();
        let is_own = is_programs(client, id) && !library.is_closed;
        if let Some(binary) = (is_own || is_substitute).then(|| Binary::read(&library.path)).flatten() {
            let soname = binary.soname.unwrap_or(name.into());
            let is_global = is_own && library.moment == RunStage::BeforeMain;
            found.push(ProgramLibrary { id, soname, needs: binary.needs, is_global });
        }
    }

    fn visit(at: usize, all: &[ProgramLibrary], begun: &mut IndexSet<usize>, order: &mut Vec<ProgramLibrary>) {
        if begun.insert(at) {
            for needed in (0..all.len()).filter(|&other| all[at].needs.contains(&all[other].soname)) {
                visit(needed, all, begun, order);
            }
            order.push(all[at].clone());
        }
    }
    let (mut begun, mut order) = (IndexSet::new(), Vec::new());
    (0..found.len()).for_each(|at| visit(at, &found, &mut begun, &mut order));
    order.reverse();
    order
}

/// Another file of the same name that a plain process has.
fn namesake<'a>(library: &std::path::Path, plain: &'a Listing) -> Option<&'a std::path::PathBuf> {
    plain.libraries.iter().find(|other| other.file_name() == library.file_name() && !is_same_file(other, library))
}

pub fn shadowed_by(client: &Client, library: &ProgramLibrary, plain: &Listing) -> Option<Shadowed> {
    let own = client.library(library.id);
    let path = namesake(own, plain).or_else(|| namesake(&own.with_file_name(&library.soname), plain))?;
    let (old, new) = (Symbols::read(own), Symbols::read(path));
    let mut users = (0..client.process.libraries.len()).filter(|&id| is_programs(client, id));
    let is_lost = |symbol: &String| old.defined.contains(symbol) && !new.defined.contains(symbol);
    let suits_program = !users.any(|id| Symbols::read(client.library(id)).imported.iter().any(is_lost));
    // The folder is made plain, and the name stays the one that survives an upgrade.
    let folder = probe::installed::canonical(&path.with_file_name(""));
    Some(Shadowed { path: folder.join(path.file_name()?), suits_program })
}

pub fn stack(client: &Client) -> Vec<(LibraryId, Option<LibraryId>)> {
    let libraries = &client.process.libraries;
    let holder = |&address: &u64| {
        let below = (0..libraries.len()).filter(|&id| libraries[id].base <= address && !libraries[id].is_closed);
        let id = below.max_by_key(|&id| libraries[id].base)?;
        // Code lies within its file's length of the base, but for an executable at a fixed address.
        let length = fs::metadata(&libraries[id].path).ok()?.len();
        let is_inside = address - libraries[id].base < length || (libraries[id].base == 0 && address < 1 << 32);
        is_inside.then_some(id)
    };
    let holders: IndexSet<_> = client.process.frames.iter().filter_map(holder).collect();
    holders.into_iter().map(|id| (id, driver_of(client, id))).collect()
}

pub fn captures(client: &Client) -> Vec<Capture> {
    let libraries = &client.process.libraries;
    let name_of = |id: LibraryId| libraries[id].path.file_name().map(OsString::from).unwrap_or_default();
    let mut symbols = HashMap::new();
    let mut captures = Vec::new();
    for binding in &client.process.bindings {
        let (user, owner) = (binding.user, binding.owner);
        if driver_of(client, user).is_none() || !is_programs(client, owner) || libraries[owner].has_entry_points {
            continue;
        }
        let needs = Binary::read(client.library(user)).unwrap_or_default().needs;
        if needs.contains(&name_of(owner)) {
            continue;
        }
        let needed = (0..libraries.len()).filter(|&id| needs.contains(&name_of(id)) && !is_programs(client, id));
        let rightful_owner = [user].into_iter().chain(needed).find(|&id| {
            symbols.entry(id).or_insert_with(|| Symbols::read(client.library(id))).defined.contains(&binding.symbol)
        });
        let symbol = binding.symbol.clone();
        captures.extend(rightful_owner.map(|rightful_owner| Capture { user, owner, symbol, rightful_owner }));
    }
    captures
}
