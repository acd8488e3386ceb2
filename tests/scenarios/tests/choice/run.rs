use scenarios::*;

scenarios![the_options_steer_the_program, it_beats_a_programs_own_loader: DEBIAN_LOADER, the_programs_status_is_passed_on, without_a_loader_it_says_so];

fn the_options_steer_the_program(world: &World) {
    for (name, gpus) in [("a", 1), ("b", 1), ("c", 0), ("d", 1), ("e", 1), ("f", 1)] {
        world.install(Script::new(name).counting(gpus, 1));
    }
    world.mock(Script::layer("layer"));
    world.set("OCL_ICD_DISABLE", "e").program("host", &[]);
    let options = "run --select d,c --select a,b,e --disable b --devices gpu --layer mocks/liblayer.so -- sh -c";
    let arguments: Vec<_> = options.split(' ').chain(["cd mocks && ../host"]).collect();
    assert_eq!(scan(world, &arguments).expect_code(0).stdout, "d\na\n");
    assert_eq!(world.events(&["clDeinitLayer"]), ["layer:clDeinitLayer"]);
}

fn it_beats_a_programs_own_loader(world: &World) {
    world.install(Script::new("icd2").icd2());
    let theirs = world.copy(&needs::DEBIAN_LOADER.path(), "bundled/libOpenCL.so.1");
    world.compile(
        "cc",
        "host.c",
        "host",
        &[theirs.to_str().unwrap(), "-ldl", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/bundled"],
    );
    assert_eq!(scan(world, &["run", "./host"]).expect_code(0).stdout, "icd2\n");
    world.copy(&world.loader_path(), "with space/libOpenCL.so");
    let ran = scan(world, &["run", "--loader", "with space", "./host"]).expect_code(0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("icd2\n", ""));
}

fn the_programs_status_is_passed_on(world: &World) {
    scan(world, &["run", "--", "sh", "-c", "exit 42"]).expect_code(42);
    assert_eq!(scan(world, &["run", "--", "sh", "-c", "kill $$"]).code, None);
    assert_contains(&scan(world, &["run", "no-such-program"]).expect_code(127).stderr, &["cannot run no-such-program"]);
}

fn without_a_loader_it_says_so(world: &World) {
    std::fs::write(world.loader_path(), "another make of loader").unwrap();
    assert_contains(&scan(world, &["run", "true"]).expect_code(2).stderr, &["--loader PATH"]);
}
