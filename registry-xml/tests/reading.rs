use registry_xml::*;

const SMALL: &str = include_str!("small.xml");

fn named(name: &str) -> CType {
    CType::Named(name.into())
}

fn pointer(to: CType, to_const: bool) -> CType {
    CType::Pointer { to: Box::new(to), to_const }
}

#[test]
fn parameters_keep_constness_arrays_and_callbacks() {
    let registry = parse(SMALL).unwrap();
    let types: Vec<_> = registry.command("clPaint").unwrap().signature.parameters.iter().map(|p| &p.ty).collect();
    assert_eq!(types[1], &pointer(pointer(named("char"), true), false));
    assert_eq!(types[2], &pointer(pointer(named("void"), false), false));
    let parameters = vec![
        Declaration { name: "why".into(), ty: pointer(named("char"), true) },
        Declaration { name: String::new(), ty: pointer(named("void"), false) },
    ];
    assert_eq!(types[3], &CType::Callback(Box::new(Signature { returns: named("void"), parameters })));
}

#[test]
fn types_are_told_apart() {
    let registry = parse(SMALL).unwrap();
    let kind = |name| &registry.type_definition(name).unwrap().kind;
    assert_eq!(kind("cl_int"), &TypeKind::Alias(named("int32_t")));
    assert_eq!(kind("cl_context"), &TypeKind::Handle("_cl_context".into()));
    assert_eq!(kind("IWidget"), &TypeKind::Foreign);
    let text = CType::Array { of: Box::new(named("char")), length: "CL_LABEL_SIZE".into() };
    let members = vec![
        Declaration { name: "text".into(), ty: text },
        Declaration { name: "owner".into(), ty: named("cl_context") },
    ];
    assert_eq!(kind("cl_label"), &TypeKind::Struct(members));
}

#[test]
fn enums_features_and_extensions_are_read() {
    let registry = parse(SMALL).unwrap();
    let values: Vec<_> = registry.enums.iter().map(|enumerant| &enumerant.value).collect();
    let alias = EnumValue::Expression("CL_RED".into());
    assert_eq!(values, [&EnumValue::Integer(-34), &EnumValue::Integer(16), &EnumValue::Bit(2), &alias]);
    let one_one = Some(Version { major: 1, minor: 1 });
    assert_eq!((registry.core_version("clSplit"), registry.core_version("clShareKHR")), (one_one, None));
    let extension = registry.extension("cl_khr_share").unwrap();
    assert_eq!((extension.experimental, extension.requires[0].needs), (true, one_one));
}

#[test]
fn a_malformed_registry_is_refused_by_name() {
    for (good, bad, message) in [
        ("</registry>", "", "not well-formed"),
        ("<name>names</name>", "<name>names</name> + 1", "line 33: clPaint: cannot read the parameter"),
        ("<command name=\"clSplit\"/>", "<command name=\"clSpilt\"/>", "clSpilt is required but never defined"),
        ("bitpos=\"2\"", "bitpos=\"99\"", "CL_RED needs"),
        ("number=\"1.1\"", "number=\"next\"", "`next` is not a version"),
    ] {
        let error = parse(&SMALL.replace(good, bad)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn another_registry_than_the_pinned_one_is_refused() {
    assert!(pin::verify(SMALL).unwrap_err().to_string().contains(pin::SHA256));
}
