"""The questions that lesson 12 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

FORGOTTEN_HALO = Question(
    "forgotten_halo",
    "Each rank computes the Laplacian of its own slab, and nobody exchanges any rows. What then?",
    (
        Choice("It hangs", "A rank can wait only inside an MPI call, and there is none."),
        Choice("MPI reports an error", "MPI knows nothing of your grid, so it misses nothing."),
        Choice(
            "It is wrong along the cuts, and nothing complains",
            "Each cut acts as a wall. The program solves another problem, and solves it quietly.",
            right=True,
        ),
    ),
)

CG_TRAFFIC = Question(
    "cg_traffic",
    "Which steps of a CG iteration need other ranks?",
    (
        Choice(
            "`apply` and the two dot products",
            "`apply` needs the neighbours' rows, and a dot product needs a number from everyone.",
            right=True,
        ),
        Choice("Only `apply`", "A dot product sums over the whole grid, and no rank has that."),
        Choice("Every line", "`x += alpha * d` goes cell by cell: each rank does its own."),
    ),
    code="q = apply(d)\nalpha = rr / dot(d, q)\nx += alpha * d\nr -= alpha * q\nrr = dot(r, r)",
)

OWN_RESIDUAL = Question(
    "own_residual",
    "Each rank leaves the loop as soon as its own part of the residual is small. What happens?",
    (
        Choice("It saves time", "The ranks that go on still need rows from the one that left."),
        Choice(
            "One rank leaves, and the others wait for it for ever",
            "The loop holds collectives, so all ranks must go round it equally often.",
            right=True,
        ),
        Choice("The answer is a little less exact", "Nobody gets as far as an answer."),
    ),
)

LEAKY_BOX = Question(
    "leaky_box",
    "`b` is 1 in one cell and 0 in all the others. What does CG make of `A x = b` in a closed box?",
    (
        Choice("It converges as usual", "`A x` sums to 0 for every `x`, and this `b` sums to 1."),
        Choice("It finds one of many answers", "There are many if `b` sums to 0. Here: none."),
        Choice(
            "It never converges",
            "This `b` pumps fluid into a closed, full box. No pressure can make room for it.",
            right=True,
        ),
    ),
)

SAME_FIELD = Question(
    "same_field",
    "The same cavity is computed on 1, 3 and 4 ranks. How do the velocities compare?",
    (
        Choice("They must agree in every bit", "Sums are taken in another order, so not quite."),
        Choice(
            "They agree within the solver's tolerance",
            "The equations are the same. Only rounding differs, and with it where CG stops.",
            right=True,
        ),
        Choice("They differ visibly along the cuts", "That would be a bug in the halo exchange."),
    ),
)
