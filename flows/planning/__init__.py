"""Working out a plan with the user, and publishing it as tickets."""
