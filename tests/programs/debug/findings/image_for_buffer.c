#include "../rig.h"

int main(void) {
    set_up("saxpy");
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 16, 8};
    cl_mem image = clCreateImage(context, 0, &format, &description, NULL, NULL);
    clEnqueueWriteBuffer(queue, FAULTY ? image : y, CL_TRUE, 0, 16, host, 0, NULL, NULL); /* here */
    OK(clReleaseMemObject(image));
    return tear_down();
}
