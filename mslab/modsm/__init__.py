"""The MODSM paper: objective (4), its solvers, and Algorithm 1."""
