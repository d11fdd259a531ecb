"""Speed and accuracy beside peers. docs/benchmarks.md gives the method and the figures."""
