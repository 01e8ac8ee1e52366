"""One module for each scenario, found by its name. Each has `measure(bench)`, which yields Figures."""
