//! Somebody else's static library, with its own std, allocator and unwinding.

#[unsafe(no_mangle)]
pub extern "C" fn count_caught_panics() -> u32 {
    let outcome = std::panic::catch_unwind(|| panic!("{}", String::from("as planned")));
    outcome.is_err().into()
}
