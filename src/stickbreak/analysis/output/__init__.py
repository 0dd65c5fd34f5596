"""The output folder, and the tables that go into its report."""
