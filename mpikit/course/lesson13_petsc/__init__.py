"""Lesson 13: PETSc's matrices and solvers, and what a faster solver saves."""

LESSON = "13_petsc"
