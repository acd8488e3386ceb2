//! Marks the reads that may go past the end of a driver's table.
//!
//! They are safe, since the kernel vouches for each page. But if the table is on the heap, valgrind would report them
//! to a user who is checking their own program.

/// While one exists, valgrind reports nothing of this thread. No driver's code may run meanwhile.
pub struct Guesswork(());

impl Guesswork {
    pub fn begin() -> Self {
        change_silence(1);
        Guesswork(())
    }
}

impl Drop for Guesswork {
    fn drop(&mut self) {
        change_silence(-1);
    }
}

/// A client request, as valgrind's manual describes them.
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64"))]
fn change_silence(step: isize) {
    const CHANGE_ERROR_DISABLEMENT: isize = 0x1801;
    let request = [CHANGE_ERROR_DISABLEMENT, step, 0, 0, 0, 0];
    // SAFETY: the rotations add up to two full turns, so on a real processor these instructions change nothing.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") request.as_ptr(),
            out("rdx") _,
            options(nostack),
        );
    }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64")))]
fn change_silence(_step: isize) {}
