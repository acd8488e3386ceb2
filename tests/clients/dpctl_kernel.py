"""Prints the sum of the first thousand squares, from a kernel on a SYCL queue."""

import dpctl
import dpctl.memory
import dpctl.program

SOURCE = """kernel void square(global long *out) {
    out[get_global_id(0)] = get_global_id(0) * get_global_id(0);
}"""

queue = dpctl.SyclQueue("opencl:cpu")
program = dpctl.program.create_program_from_source(queue, SOURCE)
squares = dpctl.memory.MemoryUSMShared(8 * 1000, queue=queue)
queue.submit(program.get_sycl_kernel("square"), [squares], [1000]).wait()
print(sum(memoryview(squares).cast("q")))
