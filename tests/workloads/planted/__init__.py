"""Small PyTorch jobs, each with one planted fault and its fix. `scripts/prove` runs them.

The GPU sizes have not run on a GPU. They come from counting FLOPs, bytes and launches for an H100
(700 TFLOP/s in bfloat16, 3 TB/s, 10 to 20 us of host time an operator while profiling), aiming
at steps of 5 to 50 ms. The code that only a GPU reaches, such as pinning and graph capture, has
not run either.

To add a job, put a module in `jobs/` that defines `JOB`.
"""
