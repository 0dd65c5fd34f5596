"""A table of mixed columns: what each holds, and the scale on which it is modelled."""
