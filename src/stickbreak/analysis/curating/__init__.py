"""Editing a finished fit: renaming, merging, splitting, dropping and removing words."""
