use crate::{emit, exceptions::*, plan::Plan, slot_order};

const SMALL: &str = include_str!("../../registry-xml/tests/small.xml");
const SLOTS: &str = "# order\nclPaint\nclShareKHR 1.1\nclSplit\n";
const FEW: Exceptions = Exceptions { special_routes: &[], extensions: &[], ..OPENCL };

fn generate(xml: &str, slots: &str) -> Result<Vec<emit::File>, String> {
    let run = || emit::all(&Plan::new(&registry_xml::parse(xml)?, &slot_order::parse(slots)?, &FEW)?);
    run().map_err(|error: anyhow::Error| format!("{error:#}"))
}

#[track_caller]
fn assert_has(files: &[emit::File], name: &str, piece: &str) {
    let text = &files.iter().find(|file| file.path.ends_with(name)).unwrap().text;
    assert!(text.contains(piece), "{name} lacks {piece}:\n{text}");
}

#[test]
fn types_and_constants_are_spelt_in_rust() {
    let files = generate(SMALL, SLOTS).unwrap();
    let paint = "fn(cl_context, *mut *const c_char, *mut *mut c_void, \
                 Option<unsafe extern \"system\" fn(*const c_char, *mut c_void)>) -> cl_int;";
    assert_has(&files, "signature.rs", paint);
    assert_has(&files, "types.rs", "pub text: [c_char; crate::CL_LABEL_SIZE],pub owner: cl_context,");
    assert_has(&files, "constants.rs", "pub const CL_RED: cl_colour = 1 << 2;");
    assert_has(&files, "constants.rs", "\"64\")]\npub const CL_ICD2_TAG_KHR: usize = 0x64;");
    assert_has(&files, "catalog.rs", "(c\"clShareKHR\", Some(Version::new(1, 1)))");
}

#[test]
fn each_function_is_refused_in_its_own_way() {
    let files = generate(SMALL, SLOTS).unwrap();
    assert_has(&files, "missing.rs", "-> cl_int { CL_INVALID_OPERATION }");
    assert_has(&files, "missing.rs", "-> cl_context { refuse(CL_INVALID_OPERATION, errcode_ret) }");
    assert_has(
        &files,
        "routed.rs",
        "if let Ok(function) = driver_function(slot::clShareKHR, context, CL_INVALID_CONTEXT)",
    );
}

#[test]
fn exports_follow_versions_and_windows_leaves_out_extensions() {
    let files = generate(SMALL, SLOTS).unwrap();
    assert_has(&files, ".map", "OPENCL_1.1 {\n  global:\n    clShareKHR;\n    clSplit;\n} OPENCL_1.0;");
    assert_has(&files, "stubs.s", "by_handle clShareKHR, slot=1, is_exported=1\n");
    assert_has(&files, "OpenCL.def", "EXPORTS\n  clPaint\n  clSplit\n");
    assert_has(&files, "x86.def", "EXPORTS\n  clPaint@16\n  clSplit@12\n");
}

#[test]
fn a_new_core_function_costs_one_line() {
    let error = generate(SMALL, "clPaint\n").err().unwrap();
    assert!(error.contains("clSplit is core in OpenCL 1.1 but has no slot"), "{error}");
    assert_has(&generate(SMALL, "clPaint\nclSplit\n").unwrap(), "slot.rs", "Slot<signature::clSplit> = Slot::new(1)");
}

#[test]
fn what_no_rule_covers_stops_the_run_by_name() {
    let changed = |from, to| SMALL.replace(from, to);
    for (xml, slots, message) in [
        (changed("<param><type>cl_context", "<param><type>cl_uint"), SLOTS, "no rule routes clPaint"),
        (changed("errcode_ret", "status"), SLOTS, "how clSplit reports an error"),
        (changed("IWidget</type>*", "IWidget</type>"), SLOTS, "in clShareKHR: no rule says how to pass IWidget"),
        (changed("<type>cl_label", "<type>cl_tag"), SLOTS, "in clSplit: cl_tag is not defined"),
        (changed("cl_colour - bitfield", "Colours"), SLOTS, "no rule gives a type to CL_RED"),
        (SMALL.into(), "clPaint\nclSplit\nclPaint", "clPaint has two slots"),
        (SMALL.into(), "clPaint\nclSplit\nclGone", "clGone has a slot but is not in the registry"),
    ] {
        let error = generate(&xml, slots).err().unwrap();
        assert!(error.contains(message), "{error}");
    }
}
