//! The one release of the registry that the committed code is generated from.

use sha2::{Digest, Sha256};

/// A tag of KhronosGroup/OpenCL-Docs.
pub const TAG: &str = "v3.1.1";
pub const SHA256: &str = "95bcb00efb6cd95feb878ed2e85befe6edafb7f35342eacd6461dfad7cd4af81";

pub fn url() -> String {
    format!("https://raw.githubusercontent.com/KhronosGroup/OpenCL-Docs/{TAG}/xml/cl.xml")
}

/// Line endings do not count, since a checkout on Windows may change them.
pub fn verify(xml: &str) -> anyhow::Result<()> {
    let digest = format!("{:x}", Sha256::digest(xml.replace("\r\n", "\n")));
    anyhow::ensure!(
        digest == SHA256,
        "this is not cl.xml {TAG}: its SHA-256 is {digest}, not {SHA256}; a new registry needs a new pin in {}",
        file!()
    );
    Ok(())
}
