"""Describing components: by their words, by their columns, and by quotations."""
