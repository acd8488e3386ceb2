//! Facts for looking up at run time: names, versions, extensions and errors.

use super::{each, rust};
use crate::plan::Plan;
use registry_xml::{EnumValue, Version};

pub fn catalog(plan: &Plan) -> String {
    let optional = |version: Option<Version>| version.map_or("None".into(), |v| format!("Some({})", rust::version(v)));
    let names = each(&plan.functions, |function| format!("    {}\\0\\\n", function.name));
    let versions =
        each(&plan.functions, |function| format!("{}, // {}\n", optional(function.core_since), function.name));
    let latest = plan
        .registry
        .features
        .iter()
        .map(|feature| feature.version)
        .max()
        .map_or("Version::FIRST".into(), rust::version);

    let errors =
        each(plan.registry.enums.iter().filter(|e| e.group.starts_with("ErrorCodes")), |error| match error.value {
            EnumValue::Integer(code) => format!("    {code} {}\\n\\\n", error.name),
            _ => String::new(),
        });
    let extensions = each(&plan.registry.extensions, |extension| {
        let functions = each(&extension.requires, |require| {
            each(&require.commands, |name| format!("(c\"{name}\", {}),", optional(require.needs)))
        });
        if functions.is_empty() {
            return String::new();
        }
        format!(
            "Extension {{ name: {:?}, revision: {:?}, experimental: {}, functions: &[{functions}] }},",
            extension.name, extension.revision, extension.experimental
        )
    });
    format!(
        "\nuse crate::{{Extension, SLOT_COUNT, Version}};\n\n\
         /// The newest OpenCL version in the registry.\npub const LATEST_VERSION: Version = {latest};\n\n\
         /// The version that made each slot's function core.\n\
         pub static CORE_SINCE: [Option<Version>; SLOT_COUNT] = [\n{versions}];\n\n\
         // Single strings, since a table of pointers costs a relocation each when the library is opened.\n\
         pub(crate) const SLOT_NAMES: &str = \"\\\n{names}\";\n\n\
         pub(crate) const ERROR_NAMES: &str = \"\\\n{errors}\";\n\n\
         /// Every extension that has functions.\npub static EXTENSIONS: &[Extension] = &[{extensions}];\n"
    )
}
