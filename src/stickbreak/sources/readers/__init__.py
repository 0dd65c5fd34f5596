"""One module for each file format. `formats.READERS` lists them."""
