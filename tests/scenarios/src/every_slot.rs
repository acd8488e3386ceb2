//! Reads what `every_slot.c` prints, and compares it with what the mocks received.

use crate::World;
use cl_abi::*;

/// The loader answers these itself, so the program leaves them out.
pub const NOT_FORWARDED: usize = 3;

pub struct Call<'a> {
    pub platform: &'a str,
    pub function: &'a str,
    /// As the mock would note it.
    pub echo: &'a str,
    pub result: u64,
    pub errcode: cl_int,
}

impl Call<'_> {
    pub fn slot(&self) -> usize {
        slot_of(self.function.as_bytes()).unwrap()
    }

    /// Asserts the error, in whichever way the function reports one.
    #[track_caller]
    pub fn assert_refused(&self, error: cl_int) {
        let expected = match self.function {
            "clSVMAlloc" | "clSVMFree" | "clGetExtensionFunctionAddressForPlatform" => (0, 0),
            _ if self.result == 0 => (0, error),
            _ => (error as u32 as u64, 0),
        };
        assert_eq!((self.result, self.errcode), expected, "{}", self.echo);
    }
}

pub fn calls(stdout: &str) -> Vec<Call<'_>> {
    let mut lines = stdout.lines();
    assert_eq!(lines.next(), Some("loader ocl-loader"), "{stdout}");
    let parse = |line| {
        let (echo, errcode) = str::split_once(line, " errcode ")?;
        let (platform, rest) = echo.split_once(":echo ")?;
        let result = u64::from_str_radix(echo.rsplit(' ').next()?, 16).ok()?;
        Some(Call { platform, function: rest.split(' ').next()?, echo, result, errcode: errcode.parse().ok()? })
    };
    lines.map(|line| parse(line).unwrap_or_else(|| panic!("cannot read `{line}`"))).collect()
}

/// Asserts that every slot of each platform got exactly what was sent, and that its result came back.
#[track_caller]
pub fn assert_all_arrived(world: &World, stdout: &str, platforms: &[&str]) {
    let calls = calls(stdout);
    let expected: Vec<_> = platforms.iter().flat_map(|&platform| [platform; SLOT_COUNT - NOT_FORWARDED]).collect();
    assert_eq!(calls.iter().map(|call| call.platform).collect::<Vec<_>>(), expected);
    let arrived = world.events(&["echo"]);
    assert_eq!(arrived.len(), calls.len());
    calls.iter().zip(arrived).for_each(|(sent, arrived)| assert_eq!(sent.echo, arrived));
}
