"""What a table's cells and columns hold: text, ids, labels, numbers and dates."""
