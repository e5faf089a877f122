"""A file for each kind of array: how to recognise one, view it and make one. The computing is the backends'."""
