/* Kernels with one fault each. The argument chooses a group of them. */
#include "rig.h"

static const char *const SOURCE =
    "kernel void ramp(global int *out) { out[get_global_id(0)] = get_global_id(0); }\n"
    "kernel void smooth(global const int *in, global int *out) {\n"
    "    int i = get_global_id(0);\n"
    "    out[i] = in[i] + in[i - 2];\n"
    "}\n"
    "kernel void copy(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)]; }\n"
    "kernel void largest(global const int *in, global int *best) {\n"
    "    best[get_global_id(0)] = max(best[get_global_id(0)], in[get_global_id(0)]);\n"
    "}\n"
    "kernel void total(global const int *in, global int *sum) {\n"
    "    *sum = 0;\n"
    "    for (int i = 0; i < 1000; i++) *sum += in[i];\n"
    "}\n"
    "kernel void bump(global int *table) { table[get_global_id(0)]++; }\n"
    "kernel void tally(global const int *in, global int *bins) { bins[in[get_global_id(0)] % 4]++; }\n"
    "kernel void safe_tally(global int *bins) { atomic_inc(bins); }\n"
    "kernel void stage(global int *data, local int *tile) {\n"
    "    tile[get_local_id(0)] = data[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = tile[0];\n"
    "}\n"
    "kernel void leave(global int *data) {\n"
    "    if (get_local_id(0) == 3) return;\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = 0;\n"
    "}\n"
    "kernel void forget(global int *data) {\n"
    "    local int sums[8];\n"
    "    sums[get_local_id(0)] += data[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = sums[7 - get_local_id(0)];\n"
    "}\n"
    "kernel void unset(global int *data) {\n"
    "    int steps[4];\n"
    "    steps[data[1] % 2] = 1;\n"
    "    data[0] = steps[2 + data[1] % 2];\n"
    "}\n"
    "kernel void swap(global int *data) {\n"
    "    int other = data[get_global_id(0) ^ 1];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = other;\n"
    "}\n"
    "kernel void maybe(global int *data) {\n"
    "    int step;\n"
    "    if (data[1] < 0) step = 1;\n"
    "    data[0] = step;\n"
    "}\n"
    "kernel void leap(global int *data) { data[(long)data[0] << 40] = 1; }\n"
    "kernel void spin(global volatile int *flag) { while (*flag) {} }\n";

static void on_any_device(void) {
    LAUNCH(with("smooth", filled(BYTES), blank(BYTES)), COUNT, 0);
    LAUNCH(with("copy", part_of(filled(2 * BYTES), 0, 400), part_of(filled(2 * BYTES), 4096, 400)), 101, 0);
    LAUNCH(with("largest", filled(BYTES), blank(BYTES)), COUNT, 0);
    LAUNCH(with("bump", holding(numbers, BYTES, CL_MEM_READ_ONLY), NULL), COUNT, 0);
    LAUNCH(with("forget", filled(256), NULL), 64, 8);

    cl_mem half_done = blank(BYTES);
    LAUNCH(with("ramp", half_done, NULL), COUNT / 2, 0);
    LAUNCH(with("total", half_done, blank(sizeof(int))), 1, 0);
    LAUNCH(with("ramp", part_of(blank(2 * BYTES), 0, BYTES), NULL), 1024, 64); /* too many */
}

static void for_the_simulator(void) {
    LAUNCH(with("tally", filled(256), filled(16)), 64, 8);
    cl_kernel stage = with("stage", filled(256), NULL);
    OK(clSetKernelArg(stage, 1, 8, NULL));
    LAUNCH(stage, 64, 8);
    LAUNCH(with("leave", filled(256), NULL), 64, 8);
    LAUNCH(with("unset", filled(8), NULL), 1, 0);
    LAUNCH(with("swap", filled(256), NULL), 64, 8);
    LAUNCH(with("maybe", filled(8), NULL), 1, 0);
}

int main(int count, char **words) {
    CHECK(count == 2);
    set_up();
    build(SOURCE, "-DUNUSED");
    if (!strcmp(words[1], "device")) on_any_device();
    if (!strcmp(words[1], "simulator")) for_the_simulator();
    if (!strcmp(words[1], "crash")) LAUNCH(with("leap", filled(4), NULL), 1, 0);
    if (!strcmp(words[1], "spin")) LAUNCH(with("spin", holding(&(int){0}, 4, 0), NULL), 1, 0);
    if (strcmp(words[1], "device") && strcmp(words[1], "simulator")) LAUNCH(with("ramp", blank(BYTES), NULL), COUNT, 0);
    return clFinish(queue) != CL_SUCCESS;
}
