//! Discovery on Windows, against a fake system.

use icd_scan::discovery::{Search, windows::*};
use std::{cell::Cell, path::PathBuf};

const COMPONENT: &str = "{5C4C3332-344D-483C-8739-259E934C9CC8}";
const NAME: &str = "OpenCLDriverName";

#[derive(Default)]
struct Fake {
    is_wow64: bool,
    adapters: Vec<(u8, &'static str, Value)>,
    nodes: Vec<Node>,
    has_mapping_layers: bool,
    values: Vec<(&'static str, &'static str, Value)>,
    dxgi: Vec<u8>,
    dxgi_calls: Cell<usize>,
}

struct Node {
    parent: Option<DeviceNode>,
    class: &'static str,
    state: DeviceState,
    values: Vec<(&'static str, Value)>,
}

fn text(text: &str) -> Value {
    Value::Text(text.encode_utf16().collect())
}

fn node(parent: Option<DeviceNode>, library: Option<&str>) -> Node {
    let values = library.map(|library| (NAME, text(library))).into_iter().collect();
    Node { parent, class: COMPONENT, state: DeviceState::Ready, values }
}

impl Fake {
    fn nodes_under(&self, parent: Option<DeviceNode>) -> Vec<DeviceNode> {
        (0..).zip(&self.nodes).filter(|(_, node)| node.parent == parent).map(|(id, _)| id).collect()
    }

    /// Each candidate's library, and the reason for skipping it.
    fn find(&self, add: fn(&mut Search, &dyn System)) -> Vec<String> {
        let mut search = Search::default();
        add(&mut search, self);
        let describe = |library: &PathBuf, skip| format!("{}{skip}", library.display()).replace('\\', "/");
        search
            .candidates
            .iter()
            .map(|c| describe(&c.library, c.skip.as_ref().map_or(String::new(), |skip| format!("! {skip}"))))
            .collect()
    }
}

impl System for Fake {
    fn is_wow64(&self) -> bool {
        self.is_wow64
    }
    fn architecture(&self) -> &str {
        if self.is_wow64 { "x86" } else { "x64" }
    }
    fn adapter_values(&self, name: &str) -> Vec<(Luid, Value)> {
        self.adapters
            .iter()
            .filter(|(_, own, _)| *own == name)
            .map(|(luid, _, value)| ([*luid; 8], value.clone()))
            .collect()
    }
    fn display_devices(&self) -> Vec<DeviceNode> {
        self.nodes_under(None)
    }
    fn children(&self, device: DeviceNode) -> Vec<DeviceNode> {
        self.nodes_under(Some(device))
    }
    fn class(&self, device: DeviceNode) -> Option<String> {
        Some(self.nodes[device as usize].class.into())
    }
    fn state(&self, device: DeviceNode) -> DeviceState {
        self.nodes[device as usize].state
    }
    fn device_value(&self, device: DeviceNode, name: &str) -> Option<Value> {
        self.nodes[device as usize].values.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone())
    }
    fn package_path(&self, family: &str) -> Option<PathBuf> {
        (self.has_mapping_layers && family == "Microsoft.D3DMappingLayers_8wekyb3d8bbwe").then(|| "package".into())
    }
    fn machine_values(&self, key: &str) -> Vec<(PathBuf, Value)> {
        self.values
            .iter()
            .filter(|(own, ..)| *own == key)
            .map(|(_, name, value)| (name.into(), value.clone()))
            .collect()
    }
    fn dxgi_order(&self) -> Vec<Luid> {
        self.dxgi_calls.set(self.dxgi_calls.get() + 1);
        self.dxgi.iter().map(|&luid| [luid; 8]).collect()
    }
}

#[test]
fn drivers_follow_dxgi_then_discovery_with_the_mapping_layer_last() {
    let system = Fake {
        adapters: vec![(1, NAME, text("integrated")), (9, NAME, text("headless")), (2, NAME, text("discrete"))],
        nodes: vec![node(None, Some("plugged"))],
        values: vec![(VENDORS_KEY, "cpu", Value::Number(0))],
        has_mapping_layers: true,
        dxgi: vec![2, 7, 1],
        ..Fake::default()
    };
    assert_eq!(
        system.find(add_drivers),
        ["discrete", "integrated", "headless", "plugged", "cpu", "package/x64/OpenCLOn12.dll"]
    );
}

#[test]
fn a_driver_that_windows_reports_twice_is_taken_once_at_its_adapters_place() {
    let system = Fake {
        adapters: vec![(1, NAME, text("Twin.dll")), (2, NAME, text("other.dll")), (3, NAME, text("Twin.dll"))],
        nodes: vec![node(None, Some("TWIN.DLL"))],
        dxgi: vec![3, 2, 1],
        ..Fake::default()
    };
    assert_eq!(system.find(add_drivers), ["Twin.dll", "other.dll"]);
}

#[test]
fn dxgi_is_left_alone_when_there_is_nothing_to_order() {
    let system =
        Fake { adapters: vec![(1, NAME, text("only"))], nodes: vec![node(None, Some("only"))], ..Fake::default() };
    assert_eq!((system.find(add_drivers).len(), system.dxgi_calls.get()), (1, 0));
}

#[test]
fn a_device_without_a_driver_takes_that_of_its_first_software_component() {
    let monitor = Node { class: "{4d36e96e-e325-11ce-bfc1-08002be10318}", ..node(Some(0), Some("monitor")) };
    let mut nodes = vec![
        node(None, None),
        monitor,
        node(Some(0), None),
        node(Some(0), Some("first")),
        node(Some(0), Some("second")),
    ];
    nodes.extend([node(None, Some("own")), node(Some(5), Some("unused"))]);
    assert_eq!(Fake { nodes, ..Fake::default() }.find(add_drivers), ["first", "own"]);
}

#[test]
fn disabled_devices_and_those_that_await_a_restart_are_skipped() {
    let in_state = |state, parent, library| Node { state, ..node(parent, library) };
    let nodes = vec![
        in_state(DeviceState::Disabled, None, Some("off")),
        in_state(DeviceState::AwaitsRestart, None, None),
        node(Some(1), Some("child of a waiting device")),
        node(None, None),
        in_state(DeviceState::AwaitsRestart, Some(3), Some("waiting child")),
        node(Some(3), Some("ready child")),
    ];
    let expected =
        ["! belongs to a device that is disabled", "! belongs to a device that awaits a restart", "ready child"];
    assert_eq!(Fake { nodes, ..Fake::default() }.find(add_drivers), expected);
}

#[test]
fn a_wow64_process_reads_its_own_values() {
    let values = vec![(NAME, text("pnp64")), ("OpenCLDriverNameWow", text("pnp32"))];
    let system = Fake {
        is_wow64: true,
        adapters: vec![(1, NAME, text("kernel64")), (1, "OpenCLDriverNameWow", text("kernel32"))],
        nodes: vec![Node { values, ..node(None, None) }],
        has_mapping_layers: true,
        ..Fake::default()
    };
    assert_eq!(system.find(add_drivers), ["kernel32", "pnp32", "package/x86/OpenCLOn12.dll"]);
}

#[test]
fn odd_values_hide_no_other() {
    let system = Fake {
        adapters: vec![(1, NAME, Value::Number(1)), (2, NAME, text("\0")), (3, NAME, text("première\0second\0\0"))],
        values: [("off", Value::Number(1)), ("typed", text("0")), ("huge", Value::Unusable), ("on", Value::Number(0))]
            .map(|(name, value)| (VENDORS_KEY, name, value))
            .into(),
        ..Fake::default()
    };
    let expected = [
        "! has a registry value that is not a REG_SZ or REG_MULTI_SZ path",
        "! names no library",
        "première",
        "off! is switched off in the registry",
        "typed! has a registry value that is not a REG_DWORD",
        "huge! has a registry value that is not a REG_DWORD",
        "on",
    ];
    assert_eq!(system.find(add_drivers), expected);
}

#[test]
fn layers_load_by_ascending_priority() {
    let values =
        [("top", 9), ("low", 1), ("tied", 1)].map(|(name, priority)| (LAYERS_KEY, name, Value::Number(priority)));
    assert_eq!(Fake { values: values.into(), ..Fake::default() }.find(add_layers), ["low", "tied", "top"]);
}
