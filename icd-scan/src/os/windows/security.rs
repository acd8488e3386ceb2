//! The process's integrity level, and who owns a file.

use crate::skip::{Distrust, Skip};
use std::{io, path::Path, ptr::null_mut};
use windows_sys::Win32::Foundation::{CloseHandle, ERROR_SUCCESS, LocalFree};
use windows_sys::Win32::Security::{Authorization::*, *};
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_MEDIUM_RID;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Whether the process runs above medium integrity. If that cannot be found out, it is taken to.
pub fn is_privileged() -> bool {
    integrity_level().is_none_or(|level| level > SECURITY_MANDATORY_MEDIUM_RID as u32)
}

fn integrity_level() -> Option<u32> {
    #[repr(C)]
    struct Label(TOKEN_MANDATORY_LABEL, [u8; SECURITY_MAX_SID_SIZE as usize]);
    let mut label = Label(TOKEN_MANDATORY_LABEL::default(), [0; SECURITY_MAX_SID_SIZE as usize]);
    let mut token = null_mut();
    // SAFETY: the buffer has room for a label and the SID that it points to, which is read only after success.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) == 0 {
            return None;
        }
        let found =
            GetTokenInformation(token, TokenIntegrityLevel, (&raw mut label).cast(), size_of::<Label>() as u32, &mut 0);
        CloseHandle(token);
        let sid = (found != 0).then_some(label.0.Label.Sid)?;
        Some(*GetSidSubAuthority(sid, u32::from(*GetSidSubAuthorityCount(sid)).checked_sub(1)?))
    }
}

/// The user's profile is closed to other users.
pub fn check_user_file(_: &Path) -> Result<(), Skip> {
    Ok(())
}

/// Any user can create files under `%ProgramData%`.
pub fn check_system_file(path: &Path) -> Result<(), Skip> {
    let (name, mut owner, mut descriptor) = (super::wide(path), null_mut(), null_mut());
    // SAFETY: the owner lies within the descriptor, which is freed after its last use.
    let is_administrators = unsafe {
        let (what, unwanted) = (OWNER_SECURITY_INFORMATION, null_mut());
        let status = GetNamedSecurityInfoW(
            name.as_ptr(),
            SE_FILE_OBJECT,
            what,
            &mut owner,
            null_mut(),
            unwanted,
            unwanted,
            &mut descriptor,
        );
        if status != ERROR_SUCCESS {
            return Err(io::Error::from_raw_os_error(status as i32).into());
        }
        let administrators = [WinBuiltinAdministratorsSid, WinLocalSystemSid, WinAccountAdministratorSid];
        let is_administrators = !owner.is_null() && administrators.iter().any(|&kind| IsWellKnownSid(owner, kind) != 0);
        LocalFree(descriptor);
        is_administrators
    };
    if is_administrators {
        Ok(())
    } else {
        Err(Skip::Untrusted { path: path.to_owned(), why: Distrust::NoAdministrator })
    }
}
