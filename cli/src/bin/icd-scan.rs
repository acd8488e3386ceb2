fn main() -> std::process::ExitCode {
    ocl_loader_tools::icd_scan_main()
}
