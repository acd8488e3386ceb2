use scenarios::*;
use std::{mem::offset_of, process::Command};

scenarios![
    exports_soname_and_dependencies_are_a_loaders: BINUTILS,
    every_export_of_debians_loader_is_here_at_its_version: BINUTILS & DEBIAN_LOADER,
    programs_move_between_debians_loader_and_ours_in_silence: DEBIAN_LOADER,
    slots_and_signatures_match_the_c_headers: HEADERS & CXX,
    loader_info_answers_and_refuses,
];

fn exports_soname_and_dependencies_are_a_loaders(world: &World) {
    elf::assert_is_a_drop_in(&world.loader_path());
}

fn every_export_of_debians_loader_is_here_at_its_version(world: &World) {
    let (ours, theirs) = (elf::exports(&world.loader_path()), elf::exports(&needs::DEBIAN_LOADER.path()));
    assert!(theirs.len() > 130 && theirs.is_subset(&ours), "{:?}", theirs.difference(&ours));
}

fn programs_move_between_debians_loader_and_ours_in_silence(world: &World) {
    world.install(Script::new("a"));
    let (ours, theirs) = (world.loader_path(), world.copy(&needs::DEBIAN_LOADER.path(), "debian/libOpenCL.so.1"));
    for (linked, used) in [(&theirs, &ours), (&ours, &theirs)] {
        let mut host = Command::new(world.compile("cc", "host.c", "host", &[linked.to_str().unwrap(), "-ldl"]));
        let ran = host.env("LD_LIBRARY_PATH", used.parent().unwrap()).run().expect_code(0);
        assert_eq!((&*ran.stdout, &*ran.stderr), ("a\n", ""));
        assert_contains(&host.env("LD_TRACE_LOADED_OBJECTS", "1").ok(), &[used.to_str().unwrap()]);
    }
}

/// As `shapes.cpp` spells a type: integers by sign and size, and everything opaque as `_`.
fn shape(rust_type: &str) -> String {
    let mut text =
        rust_type.replace("unsafe extern \"system\" ", "").replace("core::option::Option<", "").replace("*mut ", "*");
    text = text.replace(")>", ") -> _").replace(" -> ", "").replace(", ", ",").replace(')', ",)").replace("(,)", "()");
    let word = |word: &str| match word {
        "fn" | "const" | "_" | "" => word.to_owned(),
        "i8" | "u8" => "b1".into(),
        "isize" | "usize" => format!("{}{}", &word[..1], size_of::<usize>()),
        "i32" | "u32" | "i64" | "u64" => format!("{}{}", &word[..1], word[1..].parse::<u8>().unwrap() / 8),
        _ => "_".into(),
    };
    let is_punctuation = |c: char| "*(), ".contains(c);
    let pieces = text
        .split_inclusive(is_punctuation)
        .map(|piece| piece.split_at(piece.find(is_punctuation).unwrap_or(piece.len())));
    let text: String = pieces.map(|(name, mark)| word(name) + mark).collect();
    if text.ends_with(')') { text + "_" } else { text }
}

fn slots_and_signatures_match_the_c_headers(world: &World) {
    macro_rules! describe {
        ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
            [$((stringify!($name), offset_of!(Dispatch, $name), slot::$name.index(), std::any::type_name::<signature::$name>())),*]
        };
    }
    let functions = &each_function!(describe)[..Version::new(3, 0).table_length()];
    let members: String = functions.iter().map(|(name, ..)| format!("MEMBER({name})")).collect::<Vec<_>>().join(" ");
    let flags = ["-std=c++17", "-w", &format!("-DMEMBERS={members}")];
    let printed = Command::new(world.compile("c++", "shapes.cpp", "shapes", &flags)).ok();
    assert_eq!(printed.lines().count(), 149);
    for ((name, offset, slot, rust_type), theirs) in functions.iter().zip(printed.lines()) {
        assert_eq!(*offset, slot * size_of::<usize>());
        // Outside Windows, the headers keep only the place of the Direct3D functions.
        let ours = if name.contains("D3D") || name.contains("DX9") { "*_".into() } else { shape(rust_type) };
        assert_eq!(format!("{name} {offset} {ours}"), theirs);
    }
}

fn loader_info_answers_and_refuses(world: &World) {
    let loader = world.load();
    let info = |name| unsafe { query::loader_info(&loader.cl, name) }.map(|text| String::from_utf8(text).unwrap());
    let answers = [CL_ICDL_NAME, CL_ICDL_OCL_VERSION, CL_ICDL_VERSION, 99].map(info);
    assert_eq!(
        answers.each_ref().map(Option::as_deref),
        [Some("ocl-loader"), Some("OpenCL 3.1"), Some(env!("CARGO_PKG_VERSION")), None]
    );
    let function: signature::clGetICDLoaderInfoOCLICD =
        unsafe { function_at(loader.address(c"clGetICDLoaderInfoOCLICD")) };
    assert_eq!(unsafe { function(CL_ICDL_NAME, 3, [0u8; 3].as_mut_ptr().cast(), &mut 0) }, CL_INVALID_VALUE);
}
