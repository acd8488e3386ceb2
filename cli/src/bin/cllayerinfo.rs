fn main() -> std::process::ExitCode {
    ocl_loader_tools::cllayerinfo_main()
}
