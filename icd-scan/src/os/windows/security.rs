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
    // SAFETY: the SID is valid, and the index is that of its last part.
    with_token_sid(TokenIntegrityLevel, |sid| unsafe {
        Some(*GetSidSubAuthority(sid, u32::from(*GetSidSubAuthorityCount(sid)).checked_sub(1)?))
    })?
}

/// For the two classes whose answer is one SID: the integrity level and the user.
fn with_token_sid<T>(class: TOKEN_INFORMATION_CLASS, inspect: impl FnOnce(PSID) -> T) -> Option<T> {
    #[repr(C)]
    struct Answer(SID_AND_ATTRIBUTES, [u8; SECURITY_MAX_SID_SIZE as usize]);
    let (mut answer, mut token) =
        (Answer(SID_AND_ATTRIBUTES::default(), [0; SECURITY_MAX_SID_SIZE as usize]), null_mut());
    // SAFETY: the buffer has room for the answer and the SID that it points to.
    let found = unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) == 0 {
            return None;
        }
        let found = GetTokenInformation(token, class, (&raw mut answer).cast(), size_of::<Answer>() as u32, &mut 0);
        CloseHandle(token);
        found
    };
    (found != 0).then(|| inspect(answer.0.Sid))
}

/// One of Windows' own administrators, or this process's user if that has been let run as one.
unsafe fn is_administrator(sid: PSID) -> bool {
    let built_in = [WinBuiltinAdministratorsSid, WinLocalSystemSid, WinAccountAdministratorSid];
    // SAFETY: the caller vouches for the SID.
    unsafe {
        built_in.iter().any(|&kind| IsWellKnownSid(sid, kind) != 0)
            || (is_privileged() && with_token_sid(TokenUser, |user| EqualSid(user, sid) != 0) == Some(true))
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
        let is_administrators = !owner.is_null() && is_administrator(owner);
        LocalFree(descriptor);
        is_administrators
    };
    if is_administrators {
        Ok(())
    } else {
        Err(Skip::Untrusted { path: path.to_owned(), why: Distrust::NoAdministrator })
    }
}
