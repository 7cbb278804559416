"""The figures. Each function takes the path of one result file and returns a `Figure`."""
