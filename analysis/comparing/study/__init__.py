"""What every analysis starts from: the plan, the columns that it names, and the hands that it selects."""
