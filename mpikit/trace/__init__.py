"""From the ranks' logs to a trace, and what follows from a trace.

- What a rank logs: `events`, `logfile`; and what each call means: `table`, `families`.
- The trace: `model`. `build` makes it, with `match` and `skew`. `variables` has its values.
- Where something happened, in words and quoted: `places`.
- What is hidden when values are shared: `secret_values`.
- What follows from it: `order`, `clocks`, `clock_choice`, `flows`, `grids`, `arrivals`, `queues`,
  `lateness`, `time_use`.
- Which bytes an access reaches, and which accesses meet: `byte_sets`, `file_bytes`, `overlaps`.
- The accesses to windows, and their order: `window_addresses`, `window_accesses`, `window_order`,
  `waiting_loops`. `deferred` imports NumPy for them, when they first need it.
- What one %%px cell hands to the next: `open_work`, `numbering`.
"""

from functools import partial

from mpikit import submodule

__getattr__ = partial(submodule, __name__)  # the manual shows mpikit.trace.clocks
