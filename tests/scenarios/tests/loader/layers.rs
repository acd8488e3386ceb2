use scenarios::*;
use std::process::Command;

scenarios![
    both_styles_load_side_by_side_and_the_last_is_called_first,
    a_broken_or_repeated_layer_is_skipped_with_its_reason,
    tables_may_be_shorter_or_longer_than_ours,
    a_layer_may_call_down_while_it_starts_and_stops,
    a_starting_layer_may_wait_for_a_thread_that_calls_down,
    at_exit_calls_pass_the_stopped_layers_but_not_the_old_ones,
    old_layers_that_copied_their_target_never_reach_a_stopped_layer,
    any_number_of_old_layers_in_a_row_may_copy_their_target,
    a_layer_keeps_running_below_an_old_one_that_gets_no_relays,
    an_old_style_layer_pins_the_loader,
    legacy_termination_uses_the_old_start_and_tears_nothing_down,
    the_example_layer_counts_calls,
    the_trace_bit_loads_the_debug_layer_if_it_is_installed,
];

const STARTS: &[&str] = &["clInitLayer", "clInitLayerWithProperties"];

fn both_styles_load_side_by_side_and_the_last_is_called_first(world: &World) {
    world.install(Script::new("driver"));
    for name in ["b", "a"] {
        world.register(&format!("layers/{name}.lay"), world.mock(Script::layer(name)));
    }
    world.use_layers([Script::layer("old").old_style(), Script::layer("new").unexported("clInitLayer")]);
    assert_eq!(world.load().finish(), CL_SUCCESS);
    let new = "clInitLayerWithProperties";
    assert_eq!(
        world.events(STARTS),
        [format!("a:{new}"), format!("b:{new}"), "old:clInitLayer".into(), format!("new:{new}")]
    );
    assert_eq!(world.events(&["clFinish"]), ["new", "old", "b", "a", "driver"].map(|name| format!("{name}:clFinish")));
}

fn a_broken_or_repeated_layer_is_skipped_with_its_reason(world: &World) {
    world.install(Script::new("driver"));
    world.register("layers/good.lay", world.mock(Script::layer("good")));
    world.register("layers/lost.lay", "libnowhere.so");
    world.register("layers/maths.lay", "libm.so.6");
    world.use_layers([
        Script::layer("fails").failing("clInitLayerWithProperties", CL_INVALID_VALUE),
        Script::layer("bare").with(Quirk::NoLayerTable),
        Script::layer("future").with(Quirk::Answers(CL_LAYER_API_VERSION, 200u32.to_ne_bytes().into())),
        Script::layer("mute").with(Quirk::Refuses(CL_LAYER_API_VERSION)),
        Script::layer("no-start").old_style().unexported("clInitLayer"),
        Script::layer("good"),
    ]);
    world.set("OCL_ICD_LOG", "warn").load().finish();
    assert_eq!(
        world.events(&["clFinish", "clDeinitLayer"]),
        ["bare:clDeinitLayer", "good:clFinish", "driver:clFinish"]
    );
    let reasons = [
        "No such file",
        "lacks clGetLayerInfo",
        "start: CL_INVALID_VALUE",
        "no readable table",
        "version 200",
        "does not answer",
    ];
    assert_contains(&world.output(), &[&reasons[..], &["lacks clInitLayer", "loaded already"]].concat());
}

fn tables_may_be_shorter_or_longer_than_ours(world: &World) {
    world.install(Script::new("driver"));
    let of_length = |name, table_length| Script { table_length, ..Script::layer(name) };
    let finish = slot::clFinish.index();
    world.use_layers([
        of_length("too-short", finish),
        of_length("short", finish + 1),
        of_length("long", SLOT_COUNT + 50),
        of_length("boastful", finish + 1).with(Quirk::ReportsLayerLength(u32::MAX)),
        of_length("modest", SLOT_COUNT).with(Quirk::ReportsLayerLength(finish as u32)),
    ]);
    let loader = world.load();
    assert_eq!((loader.finish(), unsafe { (loader.cl.clRetainDevice)(loader.object()) }), (CL_SUCCESS, CL_SUCCESS));
    assert_eq!(
        world.events(&["clFinish"]),
        ["boastful", "long", "short", "driver"].map(|name| format!("{name}:clFinish"))
    );
}

fn a_layer_may_call_down_while_it_starts_and_stops(world: &World) {
    for name in ["a", "b"] {
        world.install(Script::new(name));
    }
    let low =
        Script::layer("low").at("clInitLayerWithProperties", Act::CallLoader).at("clDeinitLayer", Act::CallLoader);
    let loader = world.use_layers([low, Script::layer("high")]).load();
    loader.platforms();
    loader.close();
    let events = ["low:saw 2", "high:clDeinitLayer", "low:clDeinitLayer", "low:saw 2"];
    assert_eq!(world.events(&["saw", "clDeinitLayer"]), events);
    assert_eq!(["mocks/liblow.so", "mocks/libhigh.so"].map(|layer| is_mapped(layer.as_ref())), [false; 2]);
}

fn a_starting_layer_may_wait_for_a_thread_that_calls_down(world: &World) {
    world.install(Script::new("a"));
    world.install(Script::new("b").counting(1, 0).at("clGetDeviceIDs", Act::CallLoader));
    world.use_layers([Script::layer("layer").at("clInitLayerWithProperties", Act::CallLoaderOnThread)]);
    assert_eq!(world.load().names(), ["b", "a"]);
    assert_eq!(world.events(&["saw"]).last().unwrap(), "layer:saw 2");
}

fn watching(name: &str) -> Script {
    Script::new(name).with(Quirk::Intercepts("clGetPlatformIDs".into()))
}

fn copying(name: &str) -> Script {
    watching(name).old_style().with(Quirk::RemembersTarget).with(Quirk::CopiesTarget)
}

/// What reaches the layers in a program with one call in `main`, and one after the loader's destructor.
fn at_exit(world: &World) -> Vec<String> {
    let plugin = world.compile("cc", "plugin.c", "plugin.so", &["-shared", "-fPIC"]);
    assert_eq!(Command::new(world.program("host", &[])).arg(plugin).ok(), "at exit: 0 1 0 driver\n");
    world.events(&["clGetPlatformIDs", "clDeinitLayer"])
}

fn old_layers_that_copied_their_target_never_reach_a_stopped_layer(world: &World) {
    world.install(Script::new("driver"));
    let events = at_exit(world.use_layers([watching("1"), copying("2"), watching("3"), copying("4")]));
    assert_eq!(events[4..], ["3:clDeinitLayer", "1:clDeinitLayer", "4:clGetPlatformIDs", "2:clGetPlatformIDs"]);
}

fn any_number_of_old_layers_in_a_row_may_copy_their_target(world: &World) {
    world.install(Script::new("driver"));
    let events = at_exit(world.use_layers([watching("1"), copying("2"), copying("3"), copying("4")]));
    assert_eq!(events[4..], ["1:clDeinitLayer", "4:clGetPlatformIDs", "3:clGetPlatformIDs", "2:clGetPlatformIDs"]);
    let events = at_exit(world.use_layers([copying("a"), watching("b"), copying("c"), watching("d"), copying("e")]));
    assert_eq!(events[events.len() - 3..], ["e:clGetPlatformIDs", "c:clGetPlatformIDs", "a:clGetPlatformIDs"]);
}

fn a_layer_keeps_running_below_an_old_one_that_gets_no_relays(world: &World) {
    world.install(Script::new("driver"));
    let mut layers = Vec::new();
    for (lower, upper) in [("1", "2"), ("3", "4"), ("5", "6")] {
        layers.extend([watching(lower), copying(upper)]);
    }
    layers.push(watching("7"));
    let stops = ["7", "3", "1"].map(|name| format!("{name}:clDeinitLayer"));
    let late_calls = ["6", "5", "4", "2"].map(|name| format!("{name}:clGetPlatformIDs"));
    assert_eq!(at_exit(world.use_layers(layers))[7..], [&stops[..], &late_calls].concat());
}

fn at_exit_calls_pass_the_stopped_layers_but_not_the_old_ones(world: &World) {
    world.install(Script::new("driver"));
    let layers = [watching("new-low"), watching("old").old_style(), watching("new-high").with(Quirk::CopiesTarget)];
    let calls = ["new-high", "old", "new-low"].map(|name| format!("{name}:clGetPlatformIDs"));
    let ending = ["new-high:clDeinitLayer", "new-low:clDeinitLayer", "old:clGetPlatformIDs"].map(String::from);
    assert_eq!(at_exit(world.use_layers(layers)), [calls, ending].concat());
}

fn an_old_style_layer_pins_the_loader(world: &World) {
    world.install(Script::new("driver").unloadable());
    let loader = world.use_layers([Script::layer("old").old_style()]).load();
    loader.platforms();
    loader.close();
    assert_eq!((is_mapped(&world.loader_path()), world.events(&["unload"]).len()), (true, 0));
}

fn legacy_termination_uses_the_old_start_and_tears_nothing_down(world: &World) {
    world.install(Script::new("driver").unloadable());
    let loader = world.use_layers([Script::layer("both")]).set("OCL_ICD_FORCE_LEGACY_TERMINATION", "True").load();
    loader.platforms();
    loader.close();
    assert_eq!(world.events(&[STARTS, &["clDeinitLayer", "unload"]].concat()), ["both:clInitLayer"]);
    world.names();
    assert_eq!(world.events(&["clDeinitLayer"]).len(), 0);
}

fn the_example_layer_counts_calls(world: &World) {
    for name in ["a", "b"] {
        world.install(Script::new(name));
    }
    world.set("OPENCL_LAYERS", artifacts().join("libcount_layer.so")).names();
    assert_eq!(world.output(), "count-layer:        1 clGetPlatformIDs\ncount-layer:        2 clGetPlatformInfo\n");
}

fn the_trace_bit_loads_the_debug_layer_if_it_is_installed(world: &World) {
    world.install(Script::new("a"));
    world.set("OCL_ICD_DEBUG", "4").names();
    assert_contains(&world.output(), &["libocl_debug_layer.so is not installed"]);
    world.copy(&artifacts().join("libcount_layer.so"), "prefix/lib/ocl-loader/libocl_debug_layer.so");
    world.set("OCL_ICD_DEBUG", "3").names();
    assert!(!world.output().contains("count-layer:"));
    world.set("OCL_ICD_DEBUG", "5").names();
    assert_contains(&world.output(), &["count-layer:"]);
}
