use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::{context::Context, kernel::Kernel, program::Program};

fn main() {
    let device = Device::new(get_all_devices(CL_DEVICE_TYPE_ALL).unwrap()[0]);
    println!("device UUID {:02x?}", device.uuid_khr().unwrap());
    println!("driver UUID {:02x?}", device.driver_uuid_khr().unwrap());
    println!("LUID is valid: {:?}", device.luid_valid_khr());
    let context = Context::from_device(&device).unwrap();
    let program = Program::create_and_build_from_source(&context, "kernel void nothing() {}", "").unwrap();
    println!("kernel {}", Kernel::create(&program, "nothing").unwrap().function_name().unwrap());
}
