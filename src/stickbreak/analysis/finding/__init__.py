"""Looking up rows: by component, by the user's columns, by a query or by likeness to one."""
