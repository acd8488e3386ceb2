use icd_scan::pattern::Pattern;
use icd_scan::settings::{Environment, Places, Settings, Sort, Source, Sourced, file};
use std::fs;

fn read(system: &str, user: &str, variables: &[(&str, &str)], is_privileged: bool) -> Settings {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for (folder, text) in folders.iter().zip([system, user]) {
        fs::write(folder.path().join("loader.json"), text).unwrap();
    }
    let lookup = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.into());
    let places = Places { system: folders[0].path().into(), user: Some(folders[1].path().into()), ..Places::default() };
    Settings::read_from(Environment::new(is_privileged, &lookup), places)
}

fn words(list: &Sourced<Vec<Pattern>>) -> Vec<&str> {
    list.value.iter().map(Pattern::as_str).collect()
}

#[test]
fn the_environment_beats_the_user_who_beats_the_system_and_disable_adds_up() {
    let system =
        r#"{"select": ["s"], "disable": ["s"], "visible_devices": ["s"], "sort": "none", "default_platform": 1}"#;
    let user = r#"{"select": ["u"], "disable": ["u"], "visible_devices": [], "sort": null, "default_platform": 2}"#;
    let settings = read(
        system,
        user,
        &[("OCL_ICD_SELECT", "e, f"), ("OCL_ICD_DISABLE", "e"), ("OCL_ICD_PLATFORM_SORT", "")],
        false,
    );
    let select = settings.select.unwrap();
    assert_eq!((words(&select), &select.source), (vec!["e", "f"], &Source::Variable("OCL_ICD_SELECT")));
    assert_eq!(settings.disable.iter().flat_map(words).collect::<Vec<_>>(), ["s", "u", "e"]);
    assert_eq!(
        (settings.visible_devices, settings.sort.unwrap().value, settings.default_platform.unwrap().value),
        (None, Sort::None, 2)
    );
}

#[test]
fn a_privileged_process_keeps_only_the_logging_variables_and_has_no_user_folder() {
    let variables = [("OCL_ICD_SELECT", "e"), ("OCL_ICD_LOG", "info"), ("HOME", "/home/a"), ("APPDATA", r"C:\a")];
    let settings = read(r#"{"select": ["s"]}"#, "", &variables, true);
    assert_eq!(words(settings.select.as_ref().unwrap()), ["s"]);
    assert_eq!(settings.environment.ignored, ["OCL_ICD_SELECT"]);
    assert_eq!(
        (settings.environment.text("OCL_ICD_LOG"), Places::new(&settings.environment).user),
        (Some("info".into()), None)
    );
}

#[test]
fn a_fault_in_a_file_is_named_with_its_key_and_line() {
    for (text, expected) in [
        (r#"{"disable": "a"}"#, r#""disable": invalid type: string "a", expected a sequence at line 1"#),
        ("{\n\"select\": [1]}", r#""select": invalid type: integer `1`, expected a string at line 2"#),
        (r#"{"sort": "fast"}"#, r#""sort": invalid value: fast, expected "devices" or "none""#),
        (r#"{"default_platform": -1}"#, r#""default_platform": invalid value"#),
        (r#"{"disable": [], "disable": []}"#, r#""disable": given twice"#),
        ("{\"disable\": [],\n}", "is ignored: trailing comma at line 2"),
        ("[]", "expected an object"),
        ("{} {}", "trailing characters"),
        ("{\0}\0", "UTF-16"),
    ] {
        let problem = file::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(problem.contains(expected), "{problem}");
    }
}
