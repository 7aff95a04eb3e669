"""Read logs in the forms that labs have them: formats, then lab programs, then columns, checks and the audit."""
