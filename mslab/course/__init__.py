"""What the lessons stand on: widgets, plots, exercise checks, and the editions."""
