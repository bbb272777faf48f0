"""A run from the kernel's side: make the job, watch it, have it diagnosed, and store the result."""
