//! Describes a Windows machine, and writes it as the registry keys that the loader and the fake read.

pub const DRIVER: &str = "OpenCLDriverName";
pub const DRIVER_WOW: &str = "OpenCLDriverNameWow";

/// A device's status flag, and two of its problems, as in `cfg.h`.
pub const RESTART_FLAG: (&str, Data) = ("Status", Data::Number(0x100));
pub const RESTART_PROBLEM: (&str, Data) = ("Problem", Data::Number(14));
pub const DISABLED: (&str, Data) = ("Problem", Data::Number(22));

const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
const COMPONENT_CLASS: &str = "{5C4C3332-344D-483C-8739-259E934C9CC8}";
const MONITOR_CLASS: &str = "{4d36e96e-e325-11ce-bfc1-08002be10318}";

#[derive(Clone, Copy)]
pub enum Data<'a> {
    Text(&'a str),
    Texts(&'a [&'a str]),
    Number(u32),
}

pub type Values<'a> = &'a [(&'a str, Data<'a>)];

#[derive(Clone, Default)]
pub struct Machine {
    /// Each key's path below `SYSTEM\Fake`, with its values.
    fake: Vec<(String, String)>,
    vendors: String,
    layers: String,
    adapter_count: u32,
    device_count: u32,
    last_display: u32,
}

impl Machine {
    /// Adapters are numbered from 1, in the order of these calls.
    pub fn adapter(mut self, values: Values) -> Self {
        self.adapter_count += 1;
        let key = format!(r"Adapters\{}", self.adapter_count);
        self.key(&key, values)
    }

    pub fn dxgi_order(mut self, adapters: &[u32]) -> Self {
        for (place, &adapter) in adapters.iter().enumerate() {
            self = self.key("Dxgi", &[(&place.to_string(), Data::Number(adapter))]);
        }
        self
    }

    /// A GPU of no known vendor, unless the values give an `Id`.
    pub fn display(mut self, values: Values) -> Self {
        self.last_display = self.device_count + 1;
        self.device(DISPLAY_CLASS, 0, values)
    }

    /// A software component of the last display.
    pub fn component(self, values: Values) -> Self {
        let parent = self.last_display;
        self.device(COMPONENT_CLASS, parent, values)
    }

    /// A child of the last display that is no software component.
    pub fn monitor(self, values: Values) -> Self {
        let parent = self.last_display;
        self.device(MONITOR_CLASS, parent, values)
    }

    fn device(mut self, class: &str, parent: u32, values: Values) -> Self {
        self.device_count += 1;
        let (key, id) = (format!(r"Devices\{}", self.device_count), format!(r"ROOT\FAKE\{}", self.device_count));
        let own = [("Id", Data::Text(&id)), ("Class", Data::Text(class)), ("Parent", Data::Number(parent))];
        self.key(&key, &own).key(&key, values)
    }

    pub fn package(self, folder: &str) -> Self {
        self.key("Package", &[("Path", Data::Text(folder))])
    }

    /// Gives every file or folder of this name a security descriptor, in SDDL.
    pub fn security(self, name: &str, descriptor: &str) -> Self {
        self.key("Security", &[(name, Data::Text(descriptor))])
    }

    pub fn vendor(self, library: &str) -> Self {
        self.vendor_value(library, Data::Number(0))
    }

    pub fn vendor_value(mut self, library: &str, data: Data) -> Self {
        self.vendors += &value_line(library, data);
        self
    }

    pub fn layer(mut self, library: &str, priority: u32) -> Self {
        self.layers += &value_line(library, Data::Number(priority));
        self
    }

    fn key(mut self, path: &str, values: Values) -> Self {
        self.fake.push((path.into(), values.iter().map(|&(name, data)| value_line(name, data)).collect()));
        self
    }

    /// A `.reg` file, which first deletes any earlier machine.
    pub fn registry_file(&self, is_for_wow64: bool) -> String {
        let view = if is_for_wow64 { r"SOFTWARE\Wow6432Node" } else { "SOFTWARE" };
        let (khronos, fake) = (format!(r"HKEY_LOCAL_MACHINE\{view}\Khronos"), r"HKEY_LOCAL_MACHINE\SYSTEM\Fake");
        let mut text = format!("\u{feff}Windows Registry Editor Version 5.00\n[-{khronos}]\n[-{fake}]\n");
        text += &format!("[{khronos}\\OpenCL\\Vendors]\n{}", self.vendors);
        text += &format!("[{khronos}\\OpenCL\\Layers]\n{}", self.layers);
        for (path, values) in &self.fake {
            text += &format!("[{fake}\\{path}]\n{values}");
        }
        text.replace('\n', "\r\n")
    }
}

fn value_line(name: &str, data: Data) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\"));
    let data = match data {
        Data::Text(text) => quoted(text),
        Data::Number(number) => format!("dword:{number:08x}"),
        Data::Texts(texts) => {
            let joined = texts.join("\0") + "\0\0";
            let bytes = joined.encode_utf16().flat_map(u16::to_le_bytes);
            format!("hex(7):{}", bytes.map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(","))
        }
    };
    format!("{}={data}\n", quoted(name))
}
