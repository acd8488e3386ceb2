//! The exported symbols, as linkers and packaging tools want them.

use super::each;
use super::width::{self, Width};
use crate::plan::{Function, Plan};
use registry_xml::Version;

pub fn version_script(plan: &Plan) -> String {
    let mut previous = None;
    each(plan.export_versions(), |version| {
        let names = each(exported_at(plan, version), |function| format!("    {};\n", function.name));
        let end = match previous.replace(version) {
            Some(parent) => format!("}} OPENCL_{parent};"),
            None => "  local:\n    *;\n};".to_owned(),
        };
        format!("\nOPENCL_{version} {{\n  global:\n{names}{end}\n")
    })
}

/// On x86, an import library needs each function's stdcall suffix, although the DLL's own names have none.
pub fn module_definition(plan: &Plan, stdcall: bool) -> String {
    let names = each(plan.functions.iter().filter(|function| function.is_exported_on_windows()), |function| {
        let widths = function.signature.parameters.iter().map(|parameter| width::of(plan.registry, &parameter.ty));
        let bytes: usize = widths.map(|width| if width == Width::Bits64 { 8 } else { 4 }).sum();
        if stdcall { format!("  {}@{bytes}\n", function.name) } else { format!("  {}\n", function.name) }
    });
    format!("LIBRARY OpenCL.dll\nEXPORTS\n{names}")
}

/// Programs come to depend on the virtual packages, which any loader may provide.
pub fn debian_symbols(plan: &Plan) -> String {
    let versions = plan.export_versions();
    let alternatives = each(versions.iter().skip(1), |version| format!("| ocl-loader | libopencl-{version}-1\n"));
    let symbols = each(versions.iter().enumerate(), |(alternative, &version)| {
        let node = format!("OPENCL_{version}");
        let choice = if alternative == 0 { String::new() } else { format!(" {alternative}") };
        let names = exported_at(plan, version).map(|function| function.name);
        each([&*node].into_iter().chain(names), |name| format!(" {name}@{node} 0.1.0{choice}\n"))
    });
    format!("libOpenCL.so.1 ocl-loader | libopencl1\n{alternatives}* Build-Depends-Package: ocl-loader-dev\n{symbols}")
}

fn exported_at<'a>(plan: &'a Plan, version: Version) -> impl Iterator<Item = &'a Function<'a>> {
    plan.functions.iter().filter(move |function| function.exported_at == Some(version))
}
