"""The parts of benchmarks/width.py: its pages, the jobs done on them, who does them, and the report."""
