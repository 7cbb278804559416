"""The figures. Each function takes a `Results` and returns a `Figure`; `catalogue` lists them."""
