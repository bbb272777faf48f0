"""The questions that lesson 13 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

HALVE_THE_CELLS = Question(
    "halve_the_cells",
    "The scheme is second order. You halve the cells' width. What becomes of the error?",
    (
        Choice("It halves", "That is first order, and the usual sign of a slip at a wall."),
        Choice("It falls to a quarter", "The error goes as `h**2`.", right=True),
        Choice("It falls to an eighth", "That is how the cells' volume falls, not the error."),
    ),
)

FINER_MESH = Question(
    "finer_mesh",
    "CG with Jacobi, on a mesh with twice as many cells each way. How many iterations now?",
    (
        Choice("As many as before", "Only a multigrid preconditioner comes close to that."),
        Choice("Eight times as many", "Each iteration costs eight times as much: another matter."),
        Choice(
            "About twice as many",
            "An iteration carries news one cell further, and the box is twice as many cells wide.",
            right=True,
        ),
    ),
)

MISSPELT_OPTION = Question(
    "misspelt_option",
    "You ask for multigrid, but type `-pc_typ gamg`. What does PETSc do?",
    (
        Choice(
            "It solves with its default preconditioner",
            "No object asks for `-pc_typ`, so it is never read. At best you get a warning at exit.",
            right=True,
        ),
        Choice("It stops with an error", "An unknown value would stop it. An unknown name won't."),
        Choice("It takes the nearest option", "Names must match in full."),
    ),
)

AMDAHL_LIMIT = Question(
    "amdahl_limit",
    "Pressure takes 70% of a step. A GPU makes it take no time at all. How much faster is a step?",
    (
        Choice("1.7 times", "70% of the time is gone, which is more than 70% more speed."),
        Choice("3.3 times", "The other 30% is still there, and 1 / 0.3 is 3.3.", right=True),
        Choice("As many times as the GPU is faster", "Only the pressure got faster."),
    ),
)
