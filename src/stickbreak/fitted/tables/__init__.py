"""The fitted mixture of a table's rows."""
