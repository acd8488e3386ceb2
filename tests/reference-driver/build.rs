fn main() {
    // An optimiser may merge an exported function with the private one that it wraps. This keeps the address of such
    // a function from binding to the loader's.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux" || os == "freebsd") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
    }
}
