"""A run from the kernel's side: make the job, watch it, judge it, store it."""
