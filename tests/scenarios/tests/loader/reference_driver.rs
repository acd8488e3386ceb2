use scenarios::{query::create, *};
use std::ptr::{null, null_mut};

scenarios![the_tour_runs_on_it, commands_wait_for_their_events_and_keep_their_order];

fn the_tour_runs_on_it(world: &World) {
    world.register("vendors/a.icd", artifacts().join("libreference_driver.so"));
    let tour = world.command("tour").env("LD_LIBRARY_PATH", world.path("prefix/lib")).ok();
    assert_contains(&tour, &["Loader: ocl-loader", "reference driver", "round trip: ok", "no compiler"]);
}

fn commands_wait_for_their_events_and_keep_their_order(world: &World) {
    let loader = world.set("OCL_ICD_VENDORS", artifacts().join("libreference_driver.so")).load();
    let (cl, device, mut read, mut done) = (loader.cl, loader.object(), [0u8; 4], null_mut());
    let out = read.as_mut_ptr().cast();
    unsafe {
        let context =
            create(|status| (cl.clCreateContextFromType)(null(), CL_DEVICE_TYPE_DEFAULT, None, null_mut(), status))
                .unwrap();
        let queue = create(|status| (cl.clCreateCommandQueueWithProperties)(context, device, null(), status)).unwrap();
        let text = b"abcdefgh".as_ptr().cast_mut().cast();
        let buffer = create(|status| (cl.clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, 8, text, status)).unwrap();
        let region = [4usize, 4];
        let tail = create(|status| {
            (cl.clCreateSubBuffer)(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast(), status)
        })
        .unwrap();
        let [gate, failing] = [(); 2].map(|()| create(|status| (cl.clCreateUserEvent)(context, status)).unwrap());
        let state = |event| {
            query::value::<cl_int>(|room, out, size| {
                (cl.clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, room, out, size)
            })
        };

        assert_eq!((cl.clEnqueueCopyBuffer)(queue, buffer, tail, 0, 0, 2, 1, &gate, null_mut()), CL_SUCCESS);
        assert_eq!((cl.clEnqueueReadBuffer)(queue, tail, CL_FALSE, 0, 4, out, 0, null(), &mut done), CL_SUCCESS);
        assert_eq!(state(done), Ok(CL_QUEUED));
        assert_eq!([(cl.clSetUserEventStatus)(gate, CL_COMPLETE), (cl.clWaitForEvents)(1, &done)], [CL_SUCCESS; 2]);
        assert_eq!((state(done), &read), (Ok(CL_COMPLETE), b"abgh"));

        (cl.clSetUserEventStatus)(failing, -1);
        let read_at =
            |offset, waits| (cl.clEnqueueReadBuffer)(queue, tail, CL_TRUE, offset, 4, out, 1, &waits, null_mut());
        assert_eq!(
            [read_at(0, failing), read_at(1, gate)],
            [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_INVALID_VALUE]
        );
    }
}
