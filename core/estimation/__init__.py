"""Design-based estimates, standard errors and intervals. Needs only numpy and scipy."""
