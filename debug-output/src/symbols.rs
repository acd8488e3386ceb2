//! Functions, files and lines from ELF files.

use addr2line::gimli::{Dwarf, EndianSlice, RunTimeEndian};
use addr2line::{Context, demangle_auto};
use object::{CompressionFormat, Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};
use records::Frame;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{borrow::Cow, cell::OnceCell, collections::BTreeMap, fs::File};

const DEBUG_FOLDER: &str = "/usr/lib/debug";

type Elf = object::File<'static>;

/// A file as it was when a process first had it in a stack. A test's program may be deleted before its leaks are known.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModuleId {
    path: PathBuf,
    /// The inode and the time of its last change.
    version: (u64, i64, i64),
}

/// Files stay mapped for as long as the run lasts.
#[derive(Default)]
pub struct Symbols {
    files: BTreeMap<ModuleId, &'static [u8]>,
    parsed: BTreeMap<ModuleId, Option<Module>>,
}

struct Module {
    elf: Elf,
    /// Each function's start, end and name, by its start.
    functions: Vec<(u64, u64, &'static [u8])>,
    separate_debug_file: Option<Elf>,
    /// Unpacking these takes long, and the C library's are seldom needed.
    lines: OnceCell<Option<Context<EndianSlice<'static, RunTimeEndian>>>>,
}

impl Symbols {
    pub fn open(&mut self, path: PathBuf) -> ModuleId {
        let version = path.metadata().map(|it| (it.ino(), it.mtime(), it.mtime_nsec())).unwrap_or_default();
        let id = ModuleId { path, version };
        self.files.entry(id.clone()).or_insert_with_key(|id| map(&id.path).unwrap_or_default());
        id
    }

    /// One address is several frames if functions were inlined there.
    pub fn frames(&mut self, id: &ModuleId, file_offset: u64) -> Vec<Frame> {
        let unnamed = Frame { module: Some(id.path.to_string_lossy().into_owned()), ..Frame::default() };
        match self.module(id) {
            Some(module) => module.frames(file_offset, unnamed),
            None => vec![Frame { offset: Some(file_offset), ..unnamed }],
        }
    }

    /// The name in the table of symbols alone.
    pub fn function(&mut self, id: &ModuleId, file_offset: u64) -> Option<String> {
        let module = self.module(id)?;
        module.symbol(module.address(file_offset))
    }

    fn module(&mut self, id: &ModuleId) -> Option<&Module> {
        let bytes = self.files.get(id).copied().filter(|_| !was_overwritten(id))?;
        self.parsed.entry(id.clone()).or_insert_with(|| Module::parse(bytes, &id.path)).as_ref()
    }
}

/// The mapping then shows another program, and may be cut short.
fn was_overwritten(id: &ModuleId) -> bool {
    id.path.metadata().is_ok_and(|it| it.ino() == id.version.0 && (it.ino(), it.mtime(), it.mtime_nsec()) != id.version)
}

fn map(path: &Path) -> Option<&'static [u8]> {
    let file = File::open(path).ok()?;
    // SAFETY: the bytes are only parsed, with checked bounds, and not once the file is known to have changed.
    let map = unsafe { memmap2::Mmap::map(&file) }.ok()?;
    let bytes = std::ptr::slice_from_raw_parts(map.as_ptr(), map.len());
    std::mem::forget(map);
    // SAFETY: it is never unmapped.
    Some(unsafe { &*bytes })
}

impl Module {
    fn parse(bytes: &'static [u8], path: &Path) -> Option<Self> {
        let elf = Elf::parse(bytes).ok()?;
        let separate = if elf.has_debug_symbols() { None } else { separate_debug_file(&elf, path) };
        let described = separate.as_ref().unwrap_or(&elf);
        let mut functions = Vec::new();
        for symbol in described.symbols().chain(elf.dynamic_symbols()) {
            if let (SymbolKind::Text, Ok(name)) = (symbol.kind(), symbol.name_bytes()) {
                functions.push((symbol.address(), symbol.address().saturating_add(symbol.size()), name));
            }
        }
        functions.sort_unstable();
        Some(Module { elf, functions, separate_debug_file: separate, lines: OnceCell::new() })
    }

    fn read_lines(&self) -> Option<Context<EndianSlice<'static, RunTimeEndian>>> {
        let described = self.separate_debug_file.as_ref().unwrap_or(&self.elf);
        let endian = if described.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf =
            Dwarf::load(|id| Ok::<_, ()>(EndianSlice::new(section(described, id.name()).unwrap_or_default(), endian)));
        Context::from_dwarf(dwarf.ok()?).ok()
    }

    fn address(&self, file_offset: u64) -> u64 {
        for segment in self.elf.segments() {
            let (start, size) = segment.file_range();
            if let Some(offset) = file_offset.checked_sub(start).filter(|&offset| offset < size) {
                return segment.address().wrapping_add(offset);
            }
        }
        file_offset
    }

    fn symbol(&self, address: u64) -> Option<String> {
        let after = self.functions.partition_point(|(start, ..)| *start <= address);
        let (.., name) = self.functions.get(after.checked_sub(1)?).filter(|(_, end, _)| address < *end)?;
        Some(demangle(String::from_utf8_lossy(name)))
    }

    fn frames(&self, file_offset: u64, unnamed: Frame) -> Vec<Frame> {
        let (address, mut frames) = (self.address(file_offset), Vec::new());
        let lines = self.lines.get_or_init(|| self.read_lines());
        if let Some(Ok(mut found)) = lines.as_ref().map(|lines| lines.find_frames(address).skip_all_loads()) {
            while let Ok(Some(frame)) = found.next() {
                frames.push(Frame {
                    function: frame.function.and_then(|name| name.raw_name().ok().map(demangle)),
                    file: frame.location.as_ref().and_then(|location| location.file).map(String::from),
                    line: frame.location.and_then(|location| location.line),
                    ..unnamed.clone()
                });
            }
        }
        if frames.is_empty() {
            frames.push(unnamed);
        }
        if let Some(outermost) = frames.last_mut().filter(|frame| frame.function.is_none()) {
            outermost.function = self.symbol(address);
        }
        for frame in frames.iter_mut().filter(|frame| frame.line.is_none()) {
            frame.offset = Some(address);
        }
        frames
    }
}

fn demangle(name: Cow<str>) -> String {
    // A plain name such as `f` would pass for the mangled name of a type.
    if name.starts_with('_') { demangle_auto(name, None).into_owned() } else { name.into_owned() }
}

fn section(elf: &Elf, name: &str) -> Option<&'static [u8]> {
    let section = elf.section_by_name(name)?.compressed_data().ok()?;
    match section.format {
        CompressionFormat::None => Some(section.data),
        CompressionFormat::Zlib => {
            let size = usize::try_from(section.uncompressed_size).ok()?;
            Some(miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(section.data, size).ok()?.leak())
        }
        _ => None,
    }
}

/// The places are those in which GDB looks.
fn separate_debug_file(elf: &Elf, path: &Path) -> Option<Elf> {
    let mut candidates = Vec::new();
    let build_id = elf.build_id().ok().flatten();
    if let Some([first, rest @ ..]) = build_id {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        candidates.push(PathBuf::from(format!("{DEBUG_FOLDER}/.build-id/{first:02x}/{rest}.debug")));
    }
    if let (Ok(Some((name, _))), Some(folder)) = (elf.gnu_debuglink(), path.parent()) {
        let mirrored = Path::new(DEBUG_FOLDER).join(folder.strip_prefix("/").unwrap_or(folder));
        let name = discovery::os::path_from_bytes(name);
        candidates.extend([folder.to_owned(), folder.join(".debug"), mirrored].map(|folder| folder.join(&name)));
    }
    let mut files = candidates.iter().filter_map(|candidate| Elf::parse(map(candidate)?).ok());
    files.find(|file| file.has_debug_symbols() && file.build_id().ok().flatten() == build_id)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_of_rust_and_cpp_are_demangled_and_those_of_c_are_kept() {
        let names = ["_ZN4blur6launch17h0123456789abcdefE", "_RNvCs1234_4blur6launch", "_ZN4blur6launchEi", "f"];
        assert_eq!(
            names.map(|name| super::demangle(name.into())),
            ["blur::launch", "blur::launch", "blur::launch(int)", "f"]
        );
    }
}
