//! Who may steer an elevated process.

use super::machine::Machine;
use super::wine::{WINDOWS, Wine};
use scenarios::*;

scenarios![
    the_systems_file_counts_only_if_administrators_alone_can_change_it: WINDOWS,
    only_an_unelevated_process_takes_the_users_settings: WINDOWS,
];

pub const SYSTEM_FILE: &str = "wine/drive_c/ProgramData/OpenCL/loader.json";
/// What a file and a folder inherit under `%ProgramData%`, when an elevated program makes them.
pub const INHERITED_FILE: &str = "O:BAD:(A;ID;FA;;;SY)(A;ID;FA;;;BA)(A;ID;0x1200a9;;;BU)";
const INHERITED_FOLDER: &str =
    "O:BAD:(A;OICIID;FA;;;SY)(A;OICIID;FA;;;BA)(A;OICIIOID;GA;;;CO)(A;OICIID;0x1200a9;;;BU)(A;CIID;0x116;;;BU)";
/// Wine's user, who is an administrator.
pub const USER: &str = "S-1-5-21-0-0-0-1000";

fn the_systems_file_counts_only_if_administrators_alone_can_change_it(world: &World) {
    let wine = Wine::start(world);
    let [kept, disabled] = wine.drivers(["a", "b"]);
    let machine = Machine::default().vendor(&kept).vendor(&disabled);
    world.write(SYSTEM_FILE, r#"{"disable": ["b"]}"#);
    world.set("OCL_ICD_LOG", "warn");
    wine.set_elevated(true);
    let secure = |file: &str, folder: &str| {
        wine.set_machine(&machine.clone().security("loader.json", file).security("OpenCL", folder));
    };
    let file_with = |entry: &str| (format!("{INHERITED_FILE}{entry}"), INHERITED_FOLDER.to_owned());
    let folder_with = |entry: &str| (INHERITED_FILE.to_owned(), format!("{INHERITED_FOLDER}{entry}"));
    let owned_by = |owner: &str, descriptor: &str| descriptor.replace("O:BA", &format!("O:{owner}"));

    let trusted = [
        file_with(""),
        file_with("(D;;FW;;;WD)"),
        folder_with("(A;OICIIO;FA;;;BU)"),
        (owned_by("SY", INHERITED_FILE), owned_by("SY", INHERITED_FOLDER)),
    ];
    for (file, folder) in trusted {
        secure(&file, &folder);
        assert_eq!(wine.platforms(), ["a"], "{file} in {folder}");
    }
    let untrusted = [
        ((owned_by(USER, INHERITED_FILE), INHERITED_FOLDER.into()), "loader.json does not belong to"),
        ((owned_by("S-1-5-21-0-0-0-500", INHERITED_FILE), INHERITED_FOLDER.into()), "loader.json does not belong to"),
        ((INHERITED_FILE.into(), owned_by(USER, INHERITED_FOLDER)), "OpenCL does not belong to"),
        (file_with(&format!("(A;;FA;;;{USER})")), "loader.json can be changed by the account S-1-5-21-0-0-0-1000"),
        (file_with("(A;;0x2;;;BU)"), "loader.json can be changed by every user"),
        (file_with("(A;;WD;;;AU)"), "loader.json can be changed by every user"),
        (("O:BA".into(), INHERITED_FOLDER.into()), "loader.json can be changed by everyone"),
        (folder_with("(A;;0x40;;;BU)"), "OpenCL can be changed by every user"),
        (folder_with("(A;;SD;;;WD)"), "OpenCL can be changed by everyone"),
    ];
    for ((file, folder), reason) in untrusted {
        secure(&file, &folder);
        let ran = wine.run(&["app/platforms.exe"]);
        assert_contains(&ran.stdout, &["platform a", "platform b"]);
        assert_contains(&ran.stderr, &[reason]);
    }

    secure(INHERITED_FILE, INHERITED_FOLDER);
    world.set("FAKE_FAILING", "GetNamedSecurityInfoW");
    assert_eq!(wine.platforms(), ["a", "b"]);
}

fn only_an_unelevated_process_takes_the_users_settings(world: &World) {
    let wine = Wine::start(world);
    let [a, b, c] = wine.drivers(["a", "b", "c"]);
    wine.set_machine(&Machine::default().vendor(&a).vendor(&b).vendor(&c));
    let folder =
        wine.run(&["cmd", "/c", "echo %APPDATA%"]).stdout.trim().replace("C:", "wine/drive_c").replace('\\', "/");
    world.write(format!("{folder}/OpenCL/loader.json"), r#"{"disable": ["a"]}"#);
    world.set("OCL_ICD_DISABLE", "b");
    assert_eq!(wine.platforms(), ["c"]);
    world.set("FAKE_INTEGRITY", "0x1000");
    assert_eq!(wine.platforms(), ["c"]);

    // A process that cannot learn its level takes itself to be elevated.
    world.set("FAKE_FAILING", "GetTokenInformation");
    assert_eq!(wine.platforms(), ["a", "b", "c"]);
    world.unset("FAKE_FAILING");
    wine.set_elevated(true);
    assert_eq!(wine.platforms(), ["a", "b", "c"]);
}
