"""From the ranks' logs to a trace, and what follows from a trace.

- What a rank logs: `events`, `logfile`; and what each call means: `table`, `families`.
- A log in the kernel: `log_reader`, `packed`.
- The trace: `model`, whose lists are `rows`. `variables` has its values.
- How it is stored: `columns`, `arrays`, `sorts`, `objects`.
- How `build` makes it: `unpack`, `lane_events`, `match`, `mailboxes`, `skew`.
- A part of it: `excerpts`, `numbering`.
- Where something happened, in words and quoted: `places`.
- What is hidden when values are shared: `secret_values`.
- What follows from it: `replay`, `order`, `walk`, `clocks`, `clock_choice`, `flows`, `grids`,
  `arrivals`, `queues`, `lateness`, `time_use`.
- Which bytes an access reaches, and which accesses meet: `byte_sets`, `file_bytes`, `overlaps`.
- The accesses to windows, and their order: `window_addresses`, `window_accesses`, `window_order`,
  `waiting_loops`.
- What one %%px cell hands to the next: `open_work`.
"""

from functools import partial

from mpikit import submodule

__getattr__ = partial(submodule, __name__)  # the manual shows mpikit.trace.clocks
