"""Prints the sum of the first thousand squares, worked out through pyopencl."""

import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
numbers = pyopencl.array.arange(queue, 1000, dtype=numpy.int64)
print(pyopencl.array.sum(numbers * numbers).get())
